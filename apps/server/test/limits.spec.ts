import { expectRefusal, expectStatus, expectUnchanged, note, slowMessage, useServer } from './support/api.js';
import { HELD_STILL, ManualWorker } from './support/manual-worker.js';
import { DIME_PRICE, dimes, save } from './support/spending.js';
import { sqlite } from './support/stores.js';
import { addUser, issueServiceKey, logInOwner } from './support/team.js';

const api = useServer(sqlite, HELD_STILL);
const worker = new ManualWorker([api]);
const SESSION_LIMITS = {
  queued_input_limit_per_session: 100,
  max_turn_seconds: 3600,
  session_cost_limit_usd: '25',
  session_token_limit: null,
};
const ALL_LIMITS = {
  ...SESSION_LIMITS,
  transcript_limit_bytes: 512 * 1024 * 1024,
  storage_limit_bytes: null,
};

const setLimits = (limits: object) => save(api, '/v1/limits', limits);
const readLimits = async () => expectStatus(await owner.get('/v1/limits'), 200);
const sendTo = ({ v1 }, message = 'more') => api.post(`${v1}/messages`, { message });

let owner;
beforeAll(async () => {
  owner = await logInOwner(api);
  await save(api, '/v1/prices/dime', DIME_PRICE);
});
afterEach(() => setLimits(ALL_LIMITS));

describe('reading limits', () => {
  it('gives a logged-in owner the defaults, and storage apart from outputs', async () =>
    expect(await readLimits()).toEqual({
      limits: ALL_LIMITS,
      usage: { storage: { used_bytes: 0 }, outputs: { used_bytes: 0, updated_at: null, complete: true } },
    }));

  it.each(['member', 'admin'])(
    "gives a logged-in %s a session's four limits and nothing else",
    async (role) => {
      const login = await addUser(api, role);
      expect(expectStatus(await login.get('/v1/limits?scope=me'), 200)).toEqual({
        limits: SESSION_LIMITS,
      });
      expectRefusal(await login.get('/v1/limits'), 403, 'FORBIDDEN');
    },
  );

  it.each(['/v1/limits', '/v1/limits?scope=me'])(
    "at %s is closed to every key, the owner's too",
    async (path) => {
      for (const key of [api, await issueServiceKey(api, ['admin'])])
        expectRefusal(await key.get(path), 403, 'FORBIDDEN');
    },
  );

  it('knows no other scope', async () =>
    expect(expectStatus(await owner.get('/v1/limits?scope=agent'), 400).error.message).toContain('scope'));
});

describe('setting limits', () => {
  it('changes those named, for sessions created from then on', async () => {
    const earlier = await api.openSession();
    const changes = { session_cost_limit_usd: null, session_token_limit: 9 };
    await setLimits(changes);
    expect((await readLimits()).limits).toEqual({ ...ALL_LIMITS, ...changes });
    expect(await api.read(`${earlier.v1}/usage`)).toMatchObject({ cost_limit_usd: '25', token_limit: null });
    expect(await api.read(`${(await api.openSession()).v1}/usage`)).toMatchObject({
      cost_limit_usd: null,
      token_limit: 9,
    });
  });

  it.each([
    ['queued_input_limit_per_session', 0],
    ['queued_input_limit_per_session', 501],
    ['queued_input_limit_per_session', null],
    ['max_turn_seconds', null],
    ['max_turn_seconds', 0.5],
    ['session_cost_limit_usd', 25],
    ['session_cost_limit_usd', '-1'],
    ['storage_limit_bytes', -1],
    ['transcript_limit_bytes', 0],
    ['no_such_limit', 1],
  ])('refuses %s of %j, and changes nothing', async (name, value) => {
    const answer = await api.request('PUT', '/v1/limits', { session_token_limit: 1, [name]: value });
    expect(expectStatus(answer, 400).error.message).toContain(name);
    expect((await readLimits()).limits).toEqual(ALL_LIMITS);
  });
});

it('stops a turn when 0.1 and 0.7 reach a budget of 0.8, and goes on once that is raised', async () => {
  await setLimits({ session_cost_limit_usd: '0.8' });
  const session = await api.startSession();
  const lease = await worker.run(session);
  expectStatus(await lease.post('turns/1/usage?batch=1', dimes(1)), 204);
  const running = await lease.order();
  expect(running.action).toBe('run_turn');
  expectStatus(await lease.post('turns/1/usage?batch=2', dimes(7)), 204);
  expect(await lease.order(running)).toMatchObject({ action: 'stop_turn' });
  await lease.end();
  await api.send(session, 'more');

  expect(await api.read(`${session.v1}/usage`)).toMatchObject({
    cost: { amount_usd: '0.8' },
    budget_exceeded: true,
  });
  expect((await api.read(`${session.v1}/turns`)).items).toMatchObject([
    { status: 'interrupted' },
    { status: 'queued' },
  ]);
  expect((await api.read('/v1/sessions?attention=BUDGET_EXCEEDED')).items).toMatchObject([
    { id: session.id },
  ]);
  const held = await lease.order();
  expect(held.action).toBe('idle');

  const next = lease.order(held);
  expect(await save(api, `${session.v1}/budget`, { cost_limit_usd: '0.800001' })).toMatchObject({
    budget_exceeded: false,
  });
  expect(await next).toMatchObject({ action: 'run_turn', turn_id: '2' });
  expect(await api.read(session.v1)).toMatchObject({ attention: null, revision: 0 });
});

it('answers 429 to a message past the queue limit, which does not count the running turn', async () => {
  await setLimits({ queued_input_limit_per_session: 2 });
  const session = await api.startSession();
  await api.send(session, 'second');
  await expectUnchanged(api, session, async () => {
    const answer = await sendTo(session);
    expectRefusal(answer, 429, 'QUEUE_LIMIT_EXCEEDED');
    expect(answer.headers.get('retry-after')).toMatch(/^\d+$/);
  });
  await worker.run(session);
  expectStatus(await sendTo(session), 202);
});

it('holds messages, in UTF-8 bytes, to the storage limit, and does not count other content', async () => {
  const session = await api.openSession();
  const storage_limit_bytes = (await readLimits()).usage.storage.used_bytes + 10;
  await setLimits({ storage_limit_bytes });
  await api.send(session, '日本語');
  await api.append(session, note({ text: 'not an input message' }));
  const before = await api.overview();
  expectRefusal(await sendTo(session, 'é'), 413, 'STORAGE_LIMIT_EXCEEDED');
  expectRefusal(await api.post('/v1/sessions', { message: 'é' }), 413, 'STORAGE_LIMIT_EXCEEDED');
  expect(await api.overview()).toEqual(before);

  const last = () => api.post(`${session.v1}/messages`, { message: 'e' }, { 'idempotency-key': 'last' });
  expect(expectStatus(await last(), 202)).toEqual(expectStatus(await last(), 202));
  expect((await readLimits()).usage.storage.used_bytes).toBe(storage_limit_bytes);
  await setLimits({ storage_limit_bytes: null });
  expectStatus(await sendTo(session), 202);
});

it('warns of a transcript from 80% of its limit, and refuses input past it', async () => {
  await setLimits({ transcript_limit_bytes: 10_000 });
  const session = await api.openSession();
  const attentionAfter = async (bytes: number) => {
    await api.append(session, note({ text: 'x'.repeat(bytes - '{"text":""}'.length) }));
    return (await api.read(session.v1)).attention?.code;
  };
  expect(await attentionAfter(7900)).toBeUndefined();
  expect(await attentionAfter(100)).toBe('TRANSCRIPT_LIMIT');
  await api.send(session, 'x'.repeat(2001));
  expectRefusal(await sendTo(session), 409, 'TRANSCRIPT_LIMIT');
});

describe('with the built-in worker', () => {
  beforeAll(() => api.server.restart('SIGKILL', {}));

  it('fails a turn that outlasts max_turn_seconds', async () => {
    await setLimits({ max_turn_seconds: 1 });
    const session = await api.startSession(slowMessage());
    expect(await api.untilTurn(session, '1', 'failed')).toMatchObject({ terminal_reason: 'turn_timeout' });
    expect(await api.read(session.v1)).toMatchObject({ status: 'idle' });
  });

  it('interrupts a turn when its token budget is lowered, and runs the next when it is lifted', async () => {
    const session = await api.startSession(slowMessage());
    await api.untilTurn(session, '1', 'running');
    await api.send(session, 'next');
    await save(api, `${session.v1}/budget`, { token_limit: 0 });
    await api.untilTurn(session, '1', 'interrupted');
    expect(await api.read(session.v1)).toMatchObject({
      status: 'queued',
      attention: { code: 'BUDGET_EXCEEDED' },
    });
    await save(api, `${session.v1}/budget`, { token_limit: null });
    await api.untilTurn(session, '2', 'completed');
  });
});
