import {
  expectRefusal,
  expectStatus,
  expectUnchanged,
  NO_WORKER,
  note,
  sessionAt,
  slowMessage,
  UNKNOWN_ID,
  useServer,
} from './support/api.js';
import { ManualWorker, PERMISSION } from './support/manual-worker.js';
import { sqlite } from './support/stores.js';
import { issueKey } from './support/team.js';

const SCOPES = [
  'sessions:read',
  'sessions:write',
  'sessions:control',
  'sessions:approve',
  'sessions:recover',
  'worker',
] as const;

describe('scopes', () => {
  const api = useServer(sqlite);
  const keys: Record<string, { authorization: string }> = {};
  let lost;

  beforeAll(async () => {
    lost = await api.startSession(slowMessage());
    await api.untilTurn(lost, '1', 'running');
    for (const scope of SCOPES) keys[scope] = (await issueKey(api, [scope])).headers;
    keys.recover = (await issueKey(api, ['sessions:control', 'sessions:recover'])).headers;
    await api.server.restart('SIGKILL', NO_WORKER);
    await api.untilTurn(lost, '1', 'outcome_unknown');
  });

  async function expectOnly(needed: string, method: string, path: string, body?: unknown) {
    const before = await api.overview();
    for (const scope of SCOPES.filter((each) => each !== needed))
      expectRefusal(await api.request(method, path, body, keys[scope]), 403, 'FORBIDDEN', needed);
    expect(await api.overview()).toEqual(before);
    expect([200, 201, 202, 204]).toContain((await api.request(method, path, body, keys[needed])).status);
  }

  it.each([
    ['sessions:read', 'GET /v1/sessions'],
    ['sessions:read', 'GET {v1}'],
    ['sessions:read', 'GET {v1}/events'],
    ['sessions:read', 'GET {v1}/events/{event}'],
    ['sessions:read', 'GET {v1}/turns'],
    ['sessions:read', 'GET {v1}/turns/1'],
    ['sessions:read', 'GET {v1}/usage'],
    ['sessions:read', 'GET {v1}/pending-requests'],
    ['sessions:read', 'GET {receipt}'],
    ['sessions:read', 'GET /projects'],
    ['sessions:read', 'GET /projects/default/sessions'],
    ['sessions:read', 'GET /projects/default/sessions/latest'],
    ['sessions:read', 'GET {lifecycle}'],
    ['sessions:read', 'GET {lifecycle}/events'],
    ['sessions:read', 'GET {lifecycle}/events/{event}'],
    ['sessions:write', 'POST /v1/sessions {"message":"hello"}'],
    ['sessions:write', 'PATCH {v1} {"title":"Title"}'],
    ['sessions:write', 'POST {v1}/messages {"message":"hello"}'],
    ['sessions:write', 'POST /projects {"name":"Name"}'],
    ['sessions:write', 'POST /projects/default/sessions {"kind":"criativa"}'],
    ['sessions:write', 'POST /projects/default/repo-bootstraps {"repositoryId":"repo-1"}'],
    ['sessions:write', 'PATCH {lifecycle} {"name":"Name"}'],
    ['sessions:write', 'POST {lifecycle}/events {"type":"note","payload":{}}'],
    ['sessions:control', 'POST {lifecycle}/transition {"status":"closing"}'],
    ['sessions:control', 'POST {v1}/turns/1/cancel'],
    ['sessions:control', 'POST {v1}/pause {"expected_revision":0}'],
    ['sessions:control', 'POST {v1}/terminate {"expected_revision":0}'],
    ['sessions:control', 'POST {v1}/close {"expected_revision":0}'],
    ['worker', 'POST /v1/worker/claims {"worker_id":"w","profiles":["fake"]}'],
    ['worker', 'POST /v1/worker/heartbeats {"leases":[]}'],
  ])('ask for %s, and for no other, on %s', async (needed, request) => {
    const session = await api.startSession();
    const places = { ...session, event: (await api.events(session))[0].id };
    const [method, path, body] = request.replace(/\{(\w+)\}/g, (_, name) => places[name]).split(' ');

    await expectOnly(needed, method, path, body);
  });

  it('are asked for on each step of a run', async () => {
    const session = await api.startSession();
    const { path: lease } = await new ManualWorker([api], keys.worker).claim(session);
    const usage = { model: 'fake', input_tokens: 1, output_tokens: 1 };
    const decision = { decision: 'abandon', expected_revision: 0, reason: 'checked', target_turn_id: '2' };

    await expectOnly('worker', 'GET', `${lease}/order`);
    await expectOnly('worker', 'POST', `${lease}/ready`);
    await expectOnly('worker', 'POST', `${lease}/turns/1/start`);
    await expectOnly('worker', 'POST', `${lease}/turns/1/events?batch=1`, [note()]);
    await expectOnly('worker', 'POST', `${lease}/turns/1/usage?batch=2`, usage);
    await expectOnly('worker', 'POST', `${lease}/turns/1/requests?batch=3`, PERMISSION);
    await expectOnly('worker', 'GET', `${lease}/requests/1`);
    await expectOnly('sessions:approve', 'POST', `${session.v1}/answers`, {
      request_id: '1',
      kind: 'permission',
      action: 'allow',
    });
    await expectOnly('sessions:control', 'POST', `${session.v1}/interrupt`, { target_turn_id: '1' });
    await expectOnly('worker', 'POST', `${lease}/turns/1/end`, { status: 'interrupted' });
    await api.send(session, 'second');
    await expectOnly('worker', 'POST', `${lease}/turns/2/start`);
    await expectOnly('worker', 'POST', `${lease}/release`);
    await expectOnly('sessions:recover', 'POST', `${session.v1}/recovery-decisions`, decision);
    await expectOnly('sessions:control', 'POST', `${session.v1}/resume`, { expected_revision: 1 });
  });

  it("do not let one worker's key use the lease of another", async () => {
    const session = await api.startSession();
    const lease = await new ManualWorker([api], keys.worker).run(session);
    const other = new ManualWorker([api]);

    await expectUnchanged(api, session, async () => {
      for (const call of lease.everyCall()) expectRefusal(await other.request(...call), 409, 'LEASE_LOST');
    });
    expect(await other.heartbeat(lease)).toEqual([lease.ref]);
    expect(await lease.worker.heartbeat(lease)).toEqual([]);
  });

  it('are judged before the body and the session', async () => {
    const path = `${sessionAt(UNKNOWN_ID).v1}/messages`;
    for (const body of ['{}', '{not JSON'])
      expectRefusal(await api.post(path, body, keys['sessions:read']), 403, 'FORBIDDEN');
  });

  it('ask for sessions:recover too on the way out of recovery_required', async () => {
    const leave = (key) => api.post(`${lost.lifecycle}/transition`, { status: 'closing' }, key);
    expectRefusal(await leave(keys['sessions:control']), 403, 'FORBIDDEN', 'sessions:recover');
    expect(expectStatus(await leave(keys.recover), 201).status).toBe('closing');
  });

  it('belong to keys that each have their own by, and their own idempotency keys', async () => {
    const path = `${(await api.openSession()).lifecycle}/events`;
    const shared = { 'idempotency-key': 'shared' };
    const first = expectStatus(await api.post(path, note(), shared), 201);
    const second = expectStatus(await api.post(path, note(), { ...shared, ...keys['sessions:write'] }), 201);

    expect([first.seq, second.seq]).toEqual([2, 3]);
    expect(second.by).not.toBe(first.by);
    expect(second.actor).toEqual(first.actor);
  });
});
