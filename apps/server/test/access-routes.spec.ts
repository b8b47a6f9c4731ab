import { type Answer, expectRefusal, expectStatus, note, UNKNOWN_ID, useServer } from './support/api.js';
import { HELD_STILL, HeldLease, ManualWorker, PERMISSION, USAGE } from './support/manual-worker.js';
import { sqlite } from './support/stores.js';
import {
  addAgent,
  addUser,
  ANONYMOUS,
  type Client,
  issueKey,
  issueServiceKey,
  logIn,
  MEMBER_SCOPES,
  memberPath,
  newUser,
  PASSWORD,
  put,
  remove,
  SCOPES,
  SESSION_SCOPES,
} from './support/team.js';

/*
 * The callers. Every session here is `creator`'s, in `creator`'s project, of `agentAdmin`'s agent.
 * A caller named after a scope is a service key with that scope alone; those of `sessions:*` are in the project.
 * `strangerKey` is a service key outside it with all of `sessions:*`, and `auditorKey` has `audit` as well.
 * `memberKey` and `ownerKey` are personal keys with all that their users hold.
 */
const NOBODY = ['none', 'revoked'];
const MEMBER_LOGINS = ['member', 'creator', 'projectMember', 'agentAdmin'];
const LOGINS = [...MEMBER_LOGINS, 'admin', 'owner'];
const KNOWN = [
  ...LOGINS,
  ...SCOPES.map((scope) => `key ${scope}`),
  'ownerKey',
  'memberKey',
  'strangerKey',
  'auditorKey',
];
const EVERYONE = [...NOBODY, ...KNOWN];

const ADMINS = ['admin', 'owner', 'ownerKey'];
const IN_PROJECT = [...ADMINS, 'creator', 'projectMember'];
const SEERS = [...IN_PROJECT, 'agentAdmin'];
const STRANGERS = ['member', 'memberKey', 'strangerKey'];
const AUDITORS = ['key audit', 'auditorKey'];

/** `may` get the route's status, `hidden` get 404, `NOBODY` gets 401, and all others get 403. */
interface Rule {
  may: string[];
  hidden?: string[];
}

const anyone = { may: EVERYONE };
const known = { may: KNOWN };
const loggedIn = { may: LOGINS };
const admins = { may: [...ADMINS, 'key admin'] };
const auditors = { may: [...ADMINS, ...AUDITORS] };
const workers = { may: [...ADMINS, 'key worker'] };
const keyManagers = { may: [...LOGINS, 'ownerKey', 'key admin'] };
const readers = { may: [...SEERS, ...STRANGERS, ...AUDITORS, 'key sessions:read'] };
const writers = { may: [...SEERS, ...STRANGERS, 'auditorKey', 'key sessions:write'] };
const catalogReaders = { may: [...readers.may, 'key sessions:write', 'key worker', 'key admin'] };
const projectWriters = { may: [...IN_PROJECT, 'key sessions:write'] };
const projectManagers = { may: [...admins.may, 'creator'] };
const seeing = { may: [...SEERS, ...AUDITORS, 'key sessions:read'], hidden: STRANGERS };
const changing = (scope: string) => ({
  may: [...SEERS, `key sessions:${scope}`],
  hidden: [...STRANGERS, 'auditorKey'],
});
const [writing, controlling, approving] = ['write', 'control', 'approve'].map(changing);
const recovering = { may: [...ADMINS, 'key sessions:recover'], hidden: ['strangerKey', 'auditorKey'] };

const V1 = '/v1/sessions/{id}';
const PROJECT = '/projects/{projectId}';
const LIFECYCLE = `${PROJECT}/sessions/{id}`;
const LEASE = '/v1/worker/sessions/{id}/leases/{epoch}';
const TURN = `${LEASE}/turns/{turn_id}`;
const REVISION = { expected_revision: 0 };
const REPOSITORY = { url: 'https://example.com/repository.git' };
const PRICE = { input_usd_per_million: '1', output_usd_per_million: '2' };
const SUMMARY = 'GET /v1/usage/summary?since=2000-01-01&scope';

// No turn runs here, so a route that needs one answers 409 to whoever is let in.
const TABLE: [route: string, rule: Rule, status: number, body?: unknown][] = [
  ['GET /healthz', anyone, 200],
  ['GET /readyz', anyone, 200],
  ['GET /metrics', { may: [...admins.may, ...AUDITORS, 'key sessions:read', 'strangerKey'] }, 200],
  ['POST /v1/auth/login', anyone, 200, ({ member }) => ({ email: member.email, password: PASSWORD })],
  ['GET /v1/auth/me', known, 200],
  ['POST /v1/auth/password', loggedIn, 204, { current_password: PASSWORD, new_password: PASSWORD }],
  ['POST /v1/auth/logout', loggedIn, 204],
  ['GET /v1/users', admins, 200],
  ['POST /v1/users', admins, 201, () => newUser()],
  ['DELETE /v1/users/{user_id}', admins, 204],
  ['GET /v1/api-keys', keyManagers, 200],
  ['POST /v1/api-keys', { may: [...LOGINS, 'ownerKey'] }, 201, { name: 'key', scopes: ['sessions:read'] }],
  ['POST /v1/api-keys', admins, 201, { name: 'key', scopes: ['admin'], kind: 'service' }],
  ['DELETE /v1/api-keys/{key_id}', { ...admins, hidden: MEMBER_LOGINS }, 204],

  ['GET /v1/profiles', catalogReaders, 200],
  ['GET /v1/profiles/{profile_id}', catalogReaders, 200],
  ['PUT /v1/profiles/{profile_id}', admins, 200, { model: 'fake' }],
  ['POST /v1/profiles/{profile_id}/block', admins, 200],
  ['POST /v1/profiles/{profile_id}/unblock', admins, 200],
  ['POST /v1/profiles/{profile_id}/default', admins, 200],
  ['GET /v1/repositories', catalogReaders, 200],
  ['POST /v1/repositories', admins, 201, REPOSITORY],
  ['PUT /v1/repositories/{repository_id}', admins, 200, REPOSITORY],
  ['GET /v1/agents', catalogReaders, 200],
  ['GET /v1/agents/{agent_id}', catalogReaders, 200],
  ['POST /v1/agents', admins, 201, { name: 'Agent' }],
  ['POST /v1/agents/{agent_id}/releases', admins, 201, {}],
  ['PUT /v1/agents/{agent_id}/admins/{user_id}', admins, 204],
  ['DELETE /v1/agents/{agent_id}/admins/{user_id}', admins, 204],
  ['GET /v1/prices', catalogReaders, 200],
  ['PUT /v1/prices/{model}', admins, 200, PRICE],
  ['DELETE /v1/prices/{model}', admins, 204],

  ['GET /v1/workers', admins, 200],
  ['GET /v1/projections', admins, 200],
  ['DELETE /v1/projections/reproject', admins, 409],
  ['POST /v1/projections/reproject', admins, 202],
  ['POST /v1/audit/check', auditors, 200],
  ['GET /v1/audit/export', auditors, 200],

  [`${SUMMARY}=me`, readers, 200],
  [`${SUMMARY}=installation`, { may: ['owner'] }, 200],
  [`${SUMMARY}=agent&agent_id={agent_id}`, { may: ['owner', 'admin', 'agentAdmin'] }, 200],
  ['GET /v1/limits', { may: ['owner'] }, 200],
  ['GET /v1/limits?scope=me', loggedIn, 200],
  ['PUT /v1/limits', admins, 200, { max_turn_seconds: 600 }],
  [`PUT ${V1}/budget`, admins, 200, { cost_limit_usd: '30' }],

  ['GET /v1/sessions', readers, 200],
  ['POST /v1/sessions', writers, 201, { message: 'hello' }],
  ['POST /v1/sessions', projectWriters, 201, (_, project_id) => ({ message: 'hello', project_id })],
  [`GET ${V1}`, seeing, 200],
  [`GET ${V1}?atSeq=1`, seeing, 200],
  [`GET ${V1}/events`, seeing, 200],
  [`GET ${V1}/events?wait=30`, seeing, 200],
  [`GET ${V1}/events?latest=true`, seeing, 200],
  [`GET ${V1}/events/{eventId}`, seeing, 200],
  [`GET ${V1}/outputs`, seeing, 200],
  [`GET ${V1}/outputs/{path}`, seeing, 404],
  [`GET ${V1}/blobs/{sha256}`, seeing, 404],
  [`GET ${V1}/turns`, seeing, 200],
  [`GET ${V1}/turns/{turn_id}`, seeing, 200],
  [`GET ${V1}/usage`, seeing, 200],
  [`GET ${V1}/pending-requests`, seeing, 200],
  ['GET /v1/receipts/{receipt}', seeing, 200],
  [`PATCH ${V1}`, writing, 200, { title: 'Title' }],
  [`POST ${V1}/messages`, writing, 202, { message: 'hello' }],
  [`POST ${V1}/interrupt`, controlling, 409, { target_turn_id: '1' }],
  [`POST ${V1}/turns/{turn_id}/cancel`, controlling, 202],
  [`POST ${V1}/pause`, controlling, 202, REVISION],
  [`POST ${V1}/resume`, controlling, 409, REVISION],
  [`POST ${V1}/terminate`, controlling, 202, REVISION],
  [`POST ${V1}/close`, controlling, 202, REVISION],
  [`POST ${V1}/profile`, controlling, 202, { ...REVISION, profile_id: 'other' }],
  [`POST ${V1}/answers`, approving, 202, { request_id: '1', kind: 'permission', action: 'allow' }],
  [
    `POST ${V1}/recovery-decisions`,
    recovering,
    409,
    { ...REVISION, decision: 'abandon', reason: 'checked', target_turn_id: '1' },
  ],

  ['GET /projects', readers, 200],
  ['POST /projects', writers, 201, { name: 'Project' }],
  [
    `GET ${PROJECT}/members`,
    {
      may: [...IN_PROJECT, ...AUDITORS, 'key sessions:read', 'key admin'],
      hidden: [...STRANGERS, 'agentAdmin'],
    },
    200,
  ],
  [`PUT ${PROJECT}/members/{memberId}`, projectManagers, 204],
  [`DELETE ${PROJECT}/members/{memberId}`, projectManagers, 204],
  [`POST ${PROJECT}/repo-bootstraps`, projectWriters, 201, { repositoryId: 'repo-1' }],
  [`POST ${PROJECT}/sessions`, projectWriters, 201, { kind: 'criativa' }],
  [`GET ${PROJECT}/sessions`, readers, 200],
  [`GET ${PROJECT}/sessions/latest`, seeing, 200],
  [`GET ${LIFECYCLE}`, seeing, 200],
  [`GET ${LIFECYCLE}/events`, seeing, 200],
  [`GET ${LIFECYCLE}/events/{eventId}`, seeing, 200],
  [`PATCH ${LIFECYCLE}`, writing, 200, { name: 'Name' }],
  [`POST ${LIFECYCLE}/events`, writing, 201, note()],
  [`POST ${LIFECYCLE}/transition`, controlling, 201, { status: 'closing' }],

  ['POST /v1/worker/claims', workers, 200, { worker_id: 'w', profiles: ['unused'] }],
  ['POST /v1/worker/heartbeats', workers, 200, { leases: [] }],
  [`GET ${LEASE}/order`, workers, 409],
  [`GET ${LEASE}/requests/{request_id}`, workers, 409],
  [`POST ${LEASE}/ready`, workers, 409],
  [`PUT ${LEASE}/blobs/{kind}/{sha256}`, workers, 415],
  [`GET ${LEASE}/blobs/{kind}/{sha256}`, workers, 409],
  [`POST ${LEASE}/blobs/{kind}`, workers, 415],
  [`POST ${LEASE}/blobs/{kind}/reads`, workers, 409, { hashes: ['0'.repeat(64)] }],
  [`GET ${LEASE}/events`, workers, 409],
  [`POST ${LEASE}/release`, workers, 409],
  [`POST ${TURN}/start`, workers, 409],
  [`POST ${TURN}/events?batch=1`, workers, 409, [note()]],
  [`POST ${TURN}/usage?batch=1`, workers, 409, USAGE],
  [`POST ${TURN}/requests?batch=1`, workers, 409, PERMISSION],
  [`POST ${TURN}/end`, workers, 409, { status: 'completed' }],
];

describe('who may do what', () => {
  const api = useServer(sqlite, HELD_STILL);
  const callers: Record<string, Client> = {};
  let projectId: string;
  let agent: { id: string; releaseId: string };

  beforeAll(async () => {
    for (const name of MEMBER_LOGINS) callers[name] = await addUser(api);
    for (const role of ['admin', 'owner']) callers[role] = await addUser(api, role);
    for (const scope of SCOPES) callers[`key ${scope}`] = await issueServiceKey(api, [scope]);
    callers.ownerKey = await issueKey(callers.owner, SCOPES);
    callers.memberKey = await issueKey(callers.member, MEMBER_SCOPES);
    callers.strangerKey = await issueServiceKey(api, SESSION_SCOPES);
    callers.auditorKey = await issueServiceKey(api, [...SESSION_SCOPES, 'audit']);
    callers.revoked = await issueKey(api, SCOPES);
    await remove(api, `/v1/api-keys/${callers.revoked.id}`);

    projectId = await callers.creator.createProject();
    for (const name of ['projectMember', ...SESSION_SCOPES.map((scope) => `key ${scope}`)])
      await put(api, memberPath(projectId, callers[name]));
    agent = await addAgent(api, callers.agentAdmin);
    for (const id of ['other', 'unused', 'asking'])
      expectStatus(await api.request('PUT', `/v1/profiles/${id}`, {}), 200);
  });

  const startSession = (fields = {}) =>
    callers.creator.startSession('hello', {
      project_id: projectId,
      agent_release_id: agent.releaseId,
      ...fields,
    });
  const addedUserId = async () => expectStatus(await api.post('/v1/users', newUser()), 201).id;

  async function askingSession() {
    const session = await startSession({ profile_id: 'asking' });
    const worker = new ManualWorker([api]);
    const lease = new HeldLease(worker, (await worker.claims({ profiles: ['asking'], wait: 30 })).items[0]);
    await lease.start();
    await lease.ask();
    return session;
  }

  /** The route's path, with new things for it to act on. */
  async function newTarget(template: string) {
    const session = await (template.endsWith('/answers') ? askingSession() : startSession());
    const makers = {
      id: () => session.id,
      receipt: () => session.receipt.split('/').at(-1),
      eventId: async () => (await api.events(session))[0].id,
      projectId: () => projectId,
      agent_id: () => agent.id,
      profile_id: () => 'other',
      repository_id: async () => expectStatus(await api.post('/v1/repositories', REPOSITORY), 201).id,
      model: async () => expectStatus(await api.request('PUT', '/v1/prices/model', PRICE), 200) && 'model',
      user_id: addedUserId,
      memberId: async () => (await issueServiceKey(api, ['sessions:read'])).id,
      key_id: async () => (await issueServiceKey(api, ['sessions:read'])).id,
      turn_id: () => '1',
      request_id: () => '1',
      epoch: () => '1',
      path: () => 'report.md',
      kind: () => 'files',
      sha256: () => '0'.repeat(64),
    };
    let path = template;
    for (const [place, name] of template.matchAll(/\{(\w+)\}/g))
      path = path.replace(place, await makers[name]());
    return { session, path };
  }

  const STATE = [
    '/v1/sessions?limit=1',
    '/v1/users',
    '/v1/api-keys',
    '/v1/profiles',
    '/v1/repositories',
    '/v1/agents',
    '/v1/prices',
    '/projects',
  ];
  const state = () =>
    Promise.all([
      ...[...STATE, `/projects/${projectId}/members`].map((path) => api.read(path)),
      callers.owner.read('/v1/limits'),
    ]);

  it('is stated here for every route of the OpenAPI document, and for no other', async () => {
    const shape = (route: string) => route.split('?')[0].replace(/\{\w+\}/g, '{}');
    const { paths } = await api.read('/openapi.json');
    const documented = Object.entries<object>(paths).flatMap(([path, item]) =>
      Object.keys(item).map((method) => shape(`${method.toUpperCase()} ${path}`)),
    );
    expect([...new Set(TABLE.map(([route]) => shape(route)))].sort()).toEqual(documented.sort());
  });

  it.each(TABLE.map(([route, rule, status, body]) => ({ route, ...rule, status, body })))(
    '$route',
    async ({ route, may, hidden = [], status, body }) => {
      const [method, template] = route.split(' ');
      const call = (name: string, path: string) =>
        api.request(
          method,
          path,
          typeof body === 'function' ? body(callers, projectId) : body,
          callers[name]?.headers ?? ANONYMOUS,
        );
      const statusFor = (name: string) =>
        may.includes(name) ? status : hidden.includes(name) ? 404 : NOBODY.includes(name) ? 401 : 403;
      const refused = EVERYONE.filter((name) => !may.includes(name));
      const answers: Record<string, Answer> = {};

      let target = await newTarget(template);
      const changeable = async () => (method === 'GET' ? [] : state());
      const before = await changeable();
      for (const name of refused) answers[name] = await call(name, target.path);
      expect(await changeable()).toEqual(before);

      // Nothing in the answer tells a hidden session from one that never was.
      const { session, path } = target;
      for (const name of path.includes(session.id) ? hidden : []) {
        const messageOf = ({ body }: Answer) => (body.error ?? body).message;
        const unknown = await call(name, path.replace(session.id, UNKNOWN_ID));
        expect(messageOf(answers[name])?.replace(session.id, UNKNOWN_ID)).toBe(messageOf(unknown));
      }

      for (const name of may) {
        answers[name] = await call(name, target.path);
        if (method !== 'GET' && template.includes('{')) target = await newTarget(template);
        if (template === '/v1/auth/logout') callers[name] = await logIn(api, callers[name].email);
      }

      const byCaller = (of) => Object.fromEntries(EVERYONE.map((name) => [name, of(name)]));
      expect(byCaller((name) => answers[name].status)).toEqual(byCaller(statusFor));
      const codes = { 401: 'UNAUTHENTICATED', 403: 'FORBIDDEN', 404: 'NOT_FOUND' };
      for (const name of refused) expectRefusal(answers[name], statusFor(name), codes[statusFor(name)]);
    },
  );

  it.each(['text/event-stream', 'application/x-ndjson'])('holds for events as %s', async (accept) => {
    const session = await startSession();
    for (const path of [session.v1, session.lifecycle]) {
      for (const name of [...seeing.may, ...seeing.hidden]) {
        const response = await callers[name].fetch('GET', `${path}/events`, undefined, { accept });
        await response.body!.cancel();
        expect([name, response.status]).toEqual([name, seeing.may.includes(name) ? 200 : 404]);
      }
    }
  });
});
