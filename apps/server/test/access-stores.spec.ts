import { setTimeout as sleep } from 'node:timers/promises';
import { type Api, expectRefusal, expectStatus, NO_WORKER, useServer } from './support/api.js';
import { useNodes } from './support/nodes.js';
import { until } from './support/server.js';
import { describeEachSharedStore, readModelStores } from './support/stores.js';
import {
  addAgent,
  addUser,
  type Client,
  issueKey,
  issueServiceKey,
  logIn,
  MEMBER_SCOPES,
  memberPath,
  PASSWORD,
  put,
  remove,
  tryLogIn,
} from './support/team.js';

describe.each(readModelStores)('access on $name', (store) => {
  const api = useServer(store, NO_WORKER);
  /** Oldest first. */
  const sessions: {
    id: string;
    v1: string;
    receipt: string;
    projectId: string;
    agentId?: string;
    creatorId: string;
  }[] = [];
  let sights: [caller: Client, indexes: number[]][];
  let ended: Client[];
  let ann: Client, projectId: string, agentId: string;

  beforeAll(async () => {
    const users = await Promise.all(Array.from({ length: 6 }, () => addUser(api)));
    const [, bob, agentAdmin, expelled, stranger, removed] = users;
    [ann] = users;
    const service = await issueServiceKey(api, MEMBER_SCOPES);
    const agent = await addAgent(api, agentAdmin);
    agentId = agent.id;
    projectId = await ann.createProject();
    for (const member of [expelled, service]) await put(ann, memberPath(projectId, member));

    const plan: [Client, string, string?][] = [
      [ann, 'default'],
      [bob, 'default', agentId],
      [ann, projectId],
      [service, 'default'],
      [expelled, projectId],
      [bob, 'default'],
      [ann, projectId, agentId],
      [removed, 'default'],
    ];
    for (const [creator, project_id, ofAgent] of plan) {
      const session = await creator.startSession('hello', {
        project_id,
        title: 'Report',
        agent_release_id: ofAgent && agent.releaseId,
      });
      sessions.push({ ...session, projectId: project_id, agentId: ofAgent, creatorId: creator.id });
    }

    const [revoked, loggedOut, superseded] = [
      await issueKey(ann, MEMBER_SCOPES),
      await logIn(api, bob.email),
      await logIn(api, ann.email),
    ];
    ended = [revoked, loggedOut, superseded, removed, await issueKey(removed, MEMBER_SCOPES)];
    await remove(ann, memberPath(projectId, expelled));
    await remove(ann, `/v1/api-keys/${revoked.id}`);
    await remove(api, `/v1/users/${removed.id}`);
    expectStatus(await loggedOut.post('/v1/auth/logout'), 204);
    expectStatus(
      await ann.post('/v1/auth/password', { current_password: PASSWORD, new_password: 'a newer password' }),
      204,
    );

    const all = [...sessions.keys()];
    sights = [
      [ann, [0, 2, 4, 6]],
      [bob, [1, 5]],
      [await issueKey(bob, ['sessions:read']), [1, 5]],
      [agentAdmin, [1, 6]],
      [expelled, [4]],
      [stranger, []],
      [service, [2, 3, 4, 6]],
      [await issueServiceKey(api, ['audit']), all],
      [await addUser(api, 'admin'), all],
    ];
  });

  const idsOf = (items: { id: string }[]) => items.map(({ id }) => id);

  async function linkedPages(caller: Api, first: string) {
    const items: any[] = [];
    for (let path: string | undefined = first; path;) {
      const answer = await caller.get(path);
      items.push(...expectStatus(answer, 200));
      path = /<(.+)>/.exec(answer.headers.get('link') ?? '')?.[1];
    }
    return items;
  }

  async function expectSight(caller: Client, indexes: number[]) {
    const seen = indexes.map((index) => sessions[index]);
    for (const [query, wanted] of [
      ['', seen],
      ['&q=Report', seen],
      [`&project_id=${projectId}`, seen.filter((each) => each.projectId === projectId)],
      [`&agent_id=${agentId}`, seen.filter((each) => each.agentId)],
    ] as const) {
      const pages = await caller.pages(`/v1/sessions?limit=3${query}`);
      expect(idsOf(pages.flat())).toEqual(idsOf(wanted).reverse());
      // A short page or one too many would tell of hidden sessions.
      expect(pages).toHaveLength(Math.ceil(wanted.length / 3) || 1);
    }

    for (const project of ['default', projectId]) {
      const path = `/projects/${project}/sessions`;
      const wanted = idsOf(seen.filter((each) => each.projectId === project));
      expect(idsOf(await caller.read(path))).toEqual(wanted);
      expect(idsOf(await linkedPages(caller, `${path}?limit=2`))).toEqual(wanted);
      expect((await caller.get(`${path}/latest`)).body.id).toBe(wanted.at(-1));
    }

    for (const route of ['receipt', 'v1'] as const) {
      const answers = await Promise.all(sessions.map((session) => caller.get(session[route])));
      expect(answers.map(({ status }) => status)).toEqual(
        sessions.map((each) => (seen.includes(each) ? 200 : 404)),
      );
    }

    const { id } = await caller.read('/v1/auth/me');
    const own = sessions.filter(({ creatorId }) => creatorId === id);
    const sum = await caller.read('/v1/usage/summary?scope=me&since=2000-01-01&group_by=agent');
    expect(sum.session_count).toBe(own.length);
    expect(new Set(idsOf(sum.groups))).toEqual(new Set(own.map((each) => each.agentId ?? null)));
  }

  it('shows each caller their sessions alone, in lists, receipts and sums', async () => {
    await Promise.all(sights.map((sight) => expectSight(...sight)));
  });

  it('holds, and keeps out who was put out, after a crash and a rebuild', async () => {
    await api.server.stop('SIGKILL');
    await api.rebuild();
    for (const [caller, indexes] of sights) {
      const { items } = await caller.read('/v1/sessions');
      expect(idsOf(items)).toEqual(indexes.map((index) => sessions[index].id).reverse());
    }
    for (const caller of ended) expectRefusal(await caller.get('/v1/sessions'), 401, 'UNAUTHENTICATED');
    expectStatus(await tryLogIn(api, ann.email), 401);
    await logIn(api, ann.email, 'a newer password');
  });
});

describeEachSharedStore('access on two nodes of $name', (store) => {
  const [a, b] = useNodes(store, NO_WORKER);

  it('takes at once on one what the other issued, and ends there what the other ended', async () => {
    const [member, leaver, expelled] = await Promise.all([addUser(a), addUser(a), addUser(a)]);
    await logIn(b, leaver.email);
    const key = await issueKey(member.on(b), MEMBER_SCOPES);
    await key.on(a).read('/v1/sessions');

    const projectId = await member.createProject();
    const session = await key.openSession(projectId);
    for (const each of [leaver, expelled]) await put(member, memberPath(projectId, each));
    const callers = [key, member, leaver, expelled].map((caller) => caller.on(b));
    const untilStatus = (caller: Api, status: number) =>
      until(async () => (await caller.get(session.v1)).status === status);
    for (const caller of callers) await untilStatus(caller, 200);
    const streams = await Promise.all(
      callers.map((caller) => caller.stream(`${session.v1}/events?afterSeq=1`)),
    );

    await remove(a, `/v1/api-keys/${key.id}`);
    await remove(a, `/v1/users/${leaver.id}`);
    await remove(a, memberPath(projectId, expelled));
    expectStatus(await member.post('/v1/auth/logout'), 204);

    for (const stream of streams) expect(await stream.rest()).toEqual([]);
    const answers = await Promise.all(callers.map((caller) => caller.get(session.v1)));
    expect(answers.map(({ status }) => status)).toEqual([401, 401, 401, 404]);
  });

  it('holds a revocation on a node that has no stream open', async () => {
    const key = await issueKey(a, ['sessions:read']);
    await key.on(b).read('/v1/auth/me');
    await remove(a, `/v1/api-keys/${key.id}`);
    // The time that a revocation is allowed to take. A slow machine only waits longer.
    await sleep(2000);
    expectRefusal(await key.on(b).get('/v1/auth/me'), 401, 'UNAUTHENTICATED');
  });
});
