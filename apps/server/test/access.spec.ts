import { hash } from 'node:crypto';
import { once } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { request } from 'node:http';
import { join } from 'node:path';
import { CREDENTIALS_STREAM, eventsOf, readChunks, SqliteLog, WORKSPACE_STREAM } from '@turnlog/log';
import { type Api, expectRefusal, expectStatus, TIMESTAMP, UNKNOWN_ID, useServer } from './support/api.js';
import { HELD_STILL, ManualWorker } from './support/manual-worker.js';
import { sqlite } from './support/stores.js';
import {
  addAgent,
  addUser,
  ANONYMOUS,
  issueKey,
  issueServiceKey,
  logIn,
  logInOwner,
  MEMBER_SCOPES,
  memberPath,
  newUser,
  PASSWORD,
  put,
  remove,
  SCOPES,
  tryLogIn,
} from './support/team.js';

const api = useServer(sqlite, HELD_STILL);

const expectIn = (client: Api) => client.read('/v1/auth/me');
const expectOut = async (client: Api) =>
  expectRefusal(await client.get('/v1/auth/me'), 401, 'UNAUTHENTICATED');
const expectForbidden = (answer, cause = '') => expectRefusal(answer, 403, 'FORBIDDEN', cause);
const expectHidden = (answer) => expectRefusal(answer, 404, 'NOT_FOUND');
const tryKey = (issuer: Api, fields: object) => issuer.post('/v1/api-keys', { name: 'key', ...fields });
const changePassword = (client: Api, current_password: string, new_password: string) =>
  client.post('/v1/auth/password', { current_password, new_password });

describe('a login', () => {
  it('is open to the first owner, with the password in the data folder', async () => {
    const me = await expectIn(await logInOwner(api));
    expect(me).toMatchObject({ kind: 'login', user: { email: 'owner@localhost', role: 'owner' } });
    expect(me.scopes.toSorted()).toEqual(SCOPES.toSorted());
  });

  it('gives a member sessions:* but for recover, however the address is capitalised', async () => {
    const { email, id } = await addUser(api);
    expect(await expectIn(await logIn(api, email.toUpperCase()))).toMatchObject({
      id,
      scopes: MEMBER_SCOPES,
    });
  });

  it('answers a wrong password and an unknown address alike', async () => {
    const { email } = await addUser(api);
    const answers = [await tryLogIn(api, email, 'wrong'), await tryLogIn(api, 'nobody@example.com')];
    for (const answer of answers) {
      expectRefusal(answer, 401, 'UNAUTHENTICATED', answers[0].body.error.message);
      expect(answer.headers.getSetCookie()).toEqual([]);
    }
  });

  it('sets a cookie that scripts cannot read, and Secure over HTTPS', async () => {
    const { email } = await addUser(api);
    const { body, headers } = await tryLogIn(api, email);
    expect(body).toEqual({ token: expect.any(String), expires_at: expect.stringMatching(TIMESTAMP) });
    expect(headers.get('cache-control')).toBe('no-store');
    expect(headers.get('set-cookie')!.split('; ').sort()).toEqual([
      'HttpOnly',
      'Max-Age=1209600',
      'Path=/',
      'SameSite=Strict',
      `turnlog_login=${body.token}`,
    ]);
    const proxied = await tryLogIn(api, email, PASSWORD, { 'x-forwarded-proto': 'https' });
    expect(proxied.headers.get('set-cookie')).toContain('; Secure');
  });

  it("takes the cookie from the server's own pages alone", async () => {
    const member = await addUser(api);
    const cookie = { ...ANONYMOUS, cookie: `other=1; turnlog_login=${member.secret}` };
    const create = (headers) => api.post('/v1/sessions', { message: 'hello' }, { ...cookie, ...headers });
    for (const foreign of [
      { 'sec-fetch-site': 'cross-site' },
      { 'sec-fetch-site': 'same-site' },
      { origin: 'https://example.com' },
      { origin: 'http://127.0.0.1:1' },
      { origin: 'null' },
    ]) {
      expectForbidden(await create(foreign), 'cookie');
      expectForbidden(await api.get('/v1/sessions', { ...cookie, ...foreign }), 'cookie');
    }
    expect((await member.read('/v1/sessions')).items).toEqual([]);

    for (const own of [{ 'sec-fetch-site': 'same-origin' }, { origin: api.server.url }])
      expectStatus(await create(own), 201);
    expectRefusal(await create({ authorization: 'Bearer wrong' }), 401, 'UNAUTHENTICATED');
  });

  it("cannot be started by another site's form", async () => {
    const { email } = await addUser(api);
    const answer = await tryLogIn(api, email, PASSWORD, { 'content-type': 'text/plain' });
    expectRefusal(answer, 415, 'UNSUPPORTED_MEDIA_TYPE');
  });

  it("ends at logout, with its cookie, while the user's others go on", async () => {
    const first = await addUser(api);
    const second = await logIn(api, first.email);
    const answer = await first.post('/v1/auth/logout');
    expectStatus(answer, 204);
    expect(answer.headers.get('set-cookie')).toMatch(/^turnlog_login=; Max-Age=0/);
    await expectOut(first);
    await expectIn(second);
  });

  it.each([
    ['a user', async () => (await addUser(api)).email],
    ['an unknown address', async () => 'unknown@example.com'],
  ])('is throttled for %s after five wrong passwords, even sent at once', async (_, address) => {
    const [email, other] = [await address(), await addUser(api)];
    const answers = await Promise.all(Array.from({ length: 8 }, () => tryLogIn(api, email, 'wrong')));
    expect(answers.map(({ status }) => status).sort()).toEqual([401, 401, 401, 401, 401, 429, 429, 429]);

    const right = await tryLogIn(api, email.toUpperCase());
    expectRefusal(right, 429, 'TOO_MANY_ATTEMPTS');
    expect(Number(right.headers.get('retry-after'))).toBeGreaterThan(0);
    await logIn(api, other.email);
  });

  it('forgets wrong passwords after a right one', async () => {
    const { email } = await addUser(api);
    for (let round = 0; round < 2; round++) {
      for (let attempt = 0; attempt < 4; attempt++) expectStatus(await tryLogIn(api, email, 'wrong'), 401);
      await logIn(api, email);
    }
  });
});

describe('a password change', () => {
  it('ends the old password and the other logins, and leaves this login and the keys', async () => {
    const member = await addUser(api);
    const [other, key] = [await logIn(api, member.email), await issueKey(member, ['sessions:read'])];
    expectRefusal(await changePassword(member, PASSWORD, 'short'), 400, 'VALIDATION_FAILED', 'new_password');
    expectStatus(await changePassword(member, PASSWORD, 'a newer password'), 204);

    await expectOut(other);
    for (const client of [member, key]) await expectIn(client);
    expectStatus(await tryLogIn(api, member.email), 401);
    await logIn(api, member.email, 'a newer password');
  });

  it('needs the current password, and is no way to guess it', async () => {
    const member = await addUser(api);
    for (let attempt = 0; attempt < 5; attempt++)
      expectForbidden(await changePassword(member, 'wrong', 'a newer password'), 'current_password');
    expectRefusal(await changePassword(member, PASSWORD, 'a newer password'), 429, 'TOO_MANY_ATTEMPTS');
  });
});

describe('users', () => {
  it.each([{ email: 'no address' }, { role: 'root' }, { password: 'short' }, { name: ' ' }])(
    'refuse %j',
    async (fields) => {
      const answer = await api.post('/v1/users', { ...newUser(), ...fields });
      expectRefusal(answer, 400, 'VALIDATION_FAILED', Object.keys(fields)[0]);
    },
  );

  it('have an address each, even when created at once', async () => {
    const user = newUser();
    const emails = [user.email, user.email.toUpperCase(), user.email];
    const answers = await Promise.all(emails.map((email) => api.post('/v1/users', { ...user, email })));
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 409, 409]);
  });

  it('keep owners out of the reach of admins, and the last owner in', async () => {
    const [owner] = (await api.read('/v1/users')).items;
    const ownerKey = await issueKey(api, ['sessions:read']);
    for (const admin of [await addUser(api, 'admin'), await issueServiceKey(api, SCOPES)]) {
      expectForbidden(await admin.post('/v1/users', newUser('owner')));
      expectForbidden(await admin.request('DELETE', `/v1/users/${owner.id}`));
      expectForbidden(await admin.request('DELETE', `/v1/api-keys/${ownerKey.id}`));
    }
    expectRefusal(await api.request('DELETE', `/v1/users/${owner.id}`), 409, 'LAST_OWNER');
  });

  it('lose logins and personal keys when removed, and leave sessions and service keys', async () => {
    const admin = await addUser(api, 'admin');
    const [personal, service] = [await issueKey(admin, SCOPES), await issueServiceKey(admin, ['worker'])];
    const projectId = await admin.createProject();
    const session = await admin.openSession(projectId);
    await remove(api, `/v1/users/${admin.id}`);

    for (const client of [admin, personal]) await expectOut(client);
    expectStatus(await tryLogIn(api, admin.email), 401);
    await expectIn(service);
    expect((await api.read(session.v1)).created_by).toBe(admin.id);
    expect(await api.read(`/projects/${projectId}/members`)).toEqual([]);
    expectHidden(await api.request('DELETE', `/v1/users/${admin.id}`));

    expectStatus(await api.post('/v1/users', { ...newUser(), email: admin.email }), 201);
    expectHidden(await (await logIn(api, admin.email)).get(session.v1));
    await expectOut(admin);
  });

  it('cannot finish after their removal a request that they began before it', async () => {
    const admin = await addUser(api, 'admin');
    const headers = { ...admin.headers, 'content-type': 'application/json', expect: '100-continue' };
    const held = request(`${api.server.url}/v1/api-keys`, { method: 'POST', headers });
    await once(held, 'continue');
    await remove(api, `/v1/users/${admin.id}`);

    const [response] = await once(
      held.end(JSON.stringify({ name: 'key', kind: 'service', scopes: SCOPES })),
      'response',
    );
    expect(response.resume().statusCode).toBe(401);
  });
});

describe('a key', () => {
  it('is never above its issuer', async () => {
    const member = await addUser(api);
    for (const scope of SCOPES.filter((each) => !MEMBER_SCOPES.includes(each)))
      expectForbidden(await tryKey(member, { scopes: ['sessions:read', scope] }), scope);
    expectForbidden(await tryKey(member, { scopes: ['sessions:read'], kind: 'service' }));
    expect((await member.read('/v1/api-keys')).items).toEqual([]);

    expectForbidden(await tryKey(await issueKey(api, ['admin']), { scopes: ['audit'] }), 'audit');
    const service = await issueServiceKey(api, ['admin']);
    expectRefusal(
      await tryKey(service, { scopes: ['admin'], kind: 'personal' }),
      400,
      'VALIDATION_FAILED',
      'kind',
    );
  });

  it.each([
    ['scopes', { scopes: ['sessions:*'] }],
    ['scopes', { scopes: [] }],
    ['kind', { scopes: ['audit'], kind: 'robot' }],
    ['profile_ids', { scopes: ['audit'], profile_ids: ['fake'] }],
  ])('names %s in refusing %j', async (field, fields) => {
    expectRefusal(await tryKey(api, fields), 400, 'VALIDATION_FAILED', field);
  });

  it('acts as its user if personal, and as itself if service', async () => {
    const member = await addUser(api);
    const [personal, service] = [
      await issueKey(member, MEMBER_SCOPES),
      await issueServiceKey(api, MEMBER_SCOPES),
    ];
    const [byLogin, byKey, byService] = await Promise.all(
      [member, personal, service].map((each) => each.openSession()),
    );

    expect((await personal.read(byLogin.v1)).created_by).toBe(member.id);
    expect((await member.events(byKey))[0]).toMatchObject({
      by: `key:${personal.id}`,
      actor: { id: member.id },
    });
    expect((await service.read(byService.v1)).created_by).toBe(service.id);
    expectHidden(await service.get((await api.openSession()).v1));
  });

  it('is listed for and revoked by its user, and no other member', async () => {
    const [member, other] = [await addUser(api), await addUser(api)];
    const key = await issueKey(member, ['sessions:read']);
    const path = `/v1/api-keys/${key.id}`;
    expect((await member.read('/v1/api-keys')).items).toMatchObject([{ id: key.id, kind: 'personal' }]);
    expect((await other.read('/v1/api-keys')).items).toEqual([]);
    expectHidden(await other.request('DELETE', path));

    await expectIn(key);
    await remove(member, path);
    await expectOut(key);
  });

  it('stays within its profiles, as do the keys that it issues', async () => {
    expectStatus(await api.request('PUT', '/v1/profiles/limited', {}), 200);
    const key = await issueServiceKey(api, ['worker', 'admin'], { profile_ids: ['limited'] });
    await api.startSession();
    const session = await api.startSession('hello', { profile_id: 'limited' });

    for (const profiles of [['fake'], ['limited', 'fake']]) {
      expectForbidden(await key.post('/v1/worker/claims', { worker_id: 'w', profiles }), 'limited');
      expectForbidden(await tryKey(key, { scopes: ['worker'], profile_ids: profiles }), 'limited');
    }
    expectForbidden(await tryKey(key, { scopes: ['worker'] }), 'limited');
    const { items } = await new ManualWorker([key]).claims({ profiles: ['limited'], max: 10, wait: 30 });
    expect(items).toMatchObject([{ session_id: session.id }]);
  });
});

describe("a project's members", () => {
  it('see its sessions and open more, until they are removed', async () => {
    const [creator, member] = [await addUser(api), await addUser(api)];
    const projectId = await creator.createProject();
    const session = await creator.openSession(projectId);
    const projectsOf = async () => (await member.read('/projects')).map(({ id }) => id);

    await put(creator, memberPath(projectId, member));
    expect(await projectsOf()).toEqual(['default', projectId]);
    expect(await member.read(`/projects/${projectId}/members`)).toMatchObject([
      { id: creator.id },
      { id: member.id },
    ]);
    await member.read(session.v1);
    const own = await member.openSession(projectId);
    const repeatable = () =>
      member.post(`${session.v1}/messages`, { message: 'hello' }, { 'idempotency-key': 'once' });
    expectStatus(await repeatable(), 202);

    await remove(creator, memberPath(projectId, member));
    expect(await projectsOf()).toEqual(['default']);
    expectHidden(await member.get(session.v1));
    expectHidden(await repeatable());
    await member.read(own.v1);
  });

  it('are users or service keys', async () => {
    const projectId = await api.createProject();
    const personal = await issueKey(await addUser(api), ['sessions:read']);
    expectRefusal(
      await api.request('PUT', memberPath(projectId, personal)),
      400,
      'VALIDATION_FAILED',
      'personal',
    );
    expectHidden(await api.request('PUT', `/projects/${projectId}/members/${UNKNOWN_ID}`));
  });

  it('cannot be rejoined by a creator who was removed', async () => {
    const creator = await addUser(api);
    const projectId = await creator.createProject();
    await remove(api, memberPath(projectId, creator));
    expectForbidden(await creator.request('PUT', memberPath(projectId, creator)));
    expectHidden(await creator.get(`/projects/${projectId}/members`));
  });

  it("cannot be changed with an owner's key that lacks the scope admin", async () => {
    const [member, key] = [await addUser(api), await issueKey(api, ['sessions:write'])];
    expectForbidden(await key.request('PUT', memberPath('default', member)));
  });

  it("do not include everyone in default, not even for its technical session's id", async () => {
    const [first, second] = [await addUser(api), await addUser(api)];
    const bootstrap = (client: Api) =>
      client.post('/projects/default/repo-bootstraps', { repositoryId: 'repo-1' });
    const { sessionId } = expectStatus(await bootstrap(first), 201);

    const refused = await bootstrap(second);
    expectRefusal(refused, 409, 'TECHNICAL_SESSION_EXISTS');
    expect(refused.text).not.toContain(sessionId);
    for (const client of [first, api])
      expect(expectStatus(await bootstrap(client), 201)).toEqual({ sessionId });
  });
});

describe('an open request', () => {
  it('ends when its caller loses access, and not before', async () => {
    const projectId = await api.createProject();
    const [loggedOut, offboarded, expelled, agentAdmin, staying] = await Promise.all(
      Array.from({ length: 5 }, () => addUser(api)),
    );
    const revoked = await issueKey(api, SCOPES);
    const agent = await addAgent(api, agentAdmin);
    for (const member of [loggedOut, offboarded, expelled, staying])
      await put(api, memberPath(projectId, member));
    const session = await api.startSession('hello', {
      project_id: projectId,
      agent_release_id: agent.releaseId,
    });
    const tail = `${session.v1}/events?afterSeq=${(await api.events(session)).length}`;

    const leaving = [loggedOut, offboarded, expelled, agentAdmin, revoked];
    const polls = leaving.map((client) => client.get(`${tail}&wait=300`));
    const claim = revoked.post('/v1/worker/claims', { worker_id: 'w', profiles: ['unused'], wait: 60 });
    const streams = await Promise.all(leaving.map((client) => client.stream(tail)));
    const kept = await staying.stream(tail);

    expectStatus(await loggedOut.post('/v1/auth/logout'), 204);
    await remove(api, `/v1/users/${offboarded.id}`);
    await remove(api, memberPath(projectId, expelled));
    await remove(api, `/v1/agents/${agent.id}/admins/${agentAdmin.id}`);
    await remove(api, `/v1/api-keys/${revoked.id}`);

    for (const stream of streams) expect(await stream.rest()).toEqual([]);
    for (const answer of await Promise.all([...polls, claim]))
      expect(expectStatus(answer, 200).items).toEqual([]);
    await api.appendNotes(session, 1);
    expect(JSON.parse((await kept.take(1))[0].data).type).toBe('note');
    await kept.close();
  });
});

describe('secrets', () => {
  it('are in no answer, output or file, and their hashes in the credentials stream alone', async () => {
    const admin = await addUser(api, 'admin');
    const key = await issueKey(admin, SCOPES);
    const session = await key.startSession();
    const secrets = [PASSWORD, admin.secret, key.secret];
    const hashes = ['$argon2id$', hash('sha256', admin.secret), hash('sha256', key.secret)];
    const foundIn = (text: string | Buffer) => [...secrets, ...hashes].filter((each) => text.includes(each));

    for (const path of ['/v1/auth/me', '/v1/users', '/v1/api-keys', session.v1, `${session.v1}/events`])
      for (const client of [admin, key]) expect(foundIn(JSON.stringify(await client.read(path)))).toEqual([]);
    expect(foundIn((await api.post('/v1/users', { ...newUser(), role: 'root' })).text)).toEqual([]);
    expectHidden(await api.get(`/v1/sessions/${CREDENTIALS_STREAM}/events`));

    await api.server.stop();
    expect(foundIn(api.server.output)).toEqual([]);
    for (const file of await readdir(api.server.dataDir, { recursive: true, withFileTypes: true })) {
      if (!file.isFile()) continue;
      const content = await readFile(join(file.parentPath, file.name));
      expect(foundIn(content).filter((each) => secrets.includes(each))).toEqual([]);
    }

    const log = await SqliteLog.open(join(api.server.dataDir, 'log.db'));
    const textOf = async (stream: string) => {
      const payloads: unknown[] = [];
      for await (const chunk of readChunks(log, stream, 0))
        payloads.push(...eventsOf(chunk).map(({ payload }) => payload));
      return JSON.stringify(payloads);
    };
    const [workspace, credentials] = [await textOf(WORKSPACE_STREAM), await textOf(CREDENTIALS_STREAM)];
    await log.close();
    expect(workspace).toContain(key.id);
    expect(foundIn(workspace)).toEqual([]);
    expect(foundIn(credentials)).toEqual(hashes);
  });
});
