import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SYSTEM } from '@turnlog/domain';
import { fakeAgent, OutcomeUnknown, Worker } from '@turnlog/worker';
import { until } from '../../test/support/server.js';
import { createApp } from '../app.js';
import { logger } from '../observability/logger.js';
import { ensureOwner } from '../start/owner.js';
import { openStores } from '../start/stores.js';
import { inProcessProtocol } from './in-process-protocol.js';
import { WorkerGateway } from './worker-gateway.js';

let settings, stores, app, worker, errors;

beforeAll(async () => {
  logger.level = 'error';
  const dataDir = await mkdtemp(join(tmpdir(), 'turnlog-'));
  settings = { dataDir, leaseSeconds: 2, ownerKey: 'owner-key', ownerPassword: 'password' };
  stores = await openStores(settings, 'worker');
  app = await createApp(stores, []);
  await ensureOwner(app, settings);
});

afterEach(async () => {
  await worker.stop();
  if (errors.length > 0) throw errors[0];
});

afterAll(async () => {
  await app.close();
  await stores.close();
  await rm(settings.dataDir, { recursive: true });
});

function startWorker(agent, wrap: any = () => ({}), options = {}) {
  const protocol = inProcessProtocol(app.get(WorkerGateway), SYSTEM);
  errors = [];
  worker = new Worker({
    protocol: { ...protocol, ...wrap(protocol) },
    agent,
    workerId: 'worker',
    profiles: ['fake'],
    maxSessions: 10,
    drainSeconds: 0,
    onError: (error) => errors.push(error),
    ...options,
  });
}

const call = async (url, payload?) =>
  (
    await app.inject({
      url,
      method: payload ? 'POST' : 'GET',
      payload,
      headers: { authorization: `Bearer ${settings.ownerKey}` },
    })
  ).json();
const create = async (message = 'hello') => (await call('/v1/sessions', { message })).session_id;
const events = async (id) => (await call(`/v1/sessions/${id}/events?limit=10000`)).items;
const ended = (id, turn = 1) =>
  until(async () => {
    const answer = await call(`/v1/sessions/${id}/turns/${turn}`);
    return answer.ended_at && answer;
  });
const typesOf = async (id) => (await events(id)).map(({ type }) => type);
const untilEvent = (id, type) => until(async () => (await typesOf(id)).includes(type));
const send = (id, message = 'again') => call(`/v1/sessions/${id}/messages`, { message });
const never = () => new Promise(() => {});

it('fails the turn of an agent that throws, closes its tool calls, and runs the next', async () => {
  startWorker({
    async runTurn({ turnId, emit }) {
      if (turnId === '2') return;
      await emit('tool_use', { id: 'a', name: 'Read', input: {} });
      throw new Error('out of ideas');
    },
  });
  const id = await create();
  expect(await ended(id)).toMatchObject({ status: 'failed', terminal_reason: 'out of ideas', usage: null });
  expect((await events(id)).slice(5, 9)).toMatchObject([
    { type: 'execution.activated' },
    { type: 'tool_use' },
    { type: 'checkpoint.committed' },
    { type: 'tool_result', actor: { kind: 'system' }, payload: { tool_use_id: 'a', is_error: true } },
  ]);
  expect(await call(`/v1/sessions/${id}`)).toMatchObject({ status: 'idle' });

  await call(`/v1/sessions/${id}/messages`, { message: 'again' });
  expect(await ended(id, 2)).toMatchObject({ status: 'completed' });
});

it('stores once what was sent twice because its answer was lost', async () => {
  const losingFirstAnswer = (deliver) => {
    let calls = 0;
    return async (...args) => {
      const answer = await deliver(...args);
      if (calls++ === 0) throw Object.assign(new Error('lost'), { retryable: true });
      return answer;
    };
  };
  startWorker(fakeAgent, ({ startTurn, appendEvents, endTurn }) => ({
    startTurn: losingFirstAnswer(startTurn),
    appendEvents: losingFirstAnswer(appendEvents),
    endTurn: losingFirstAnswer(endTurn),
  }));
  const id = await create('one');
  await ended(id);
  await call(`/v1/sessions/${id}/messages`, { message: 'two' });
  await ended(id, 2);

  const ofFirstTurn = (await events(id)).filter(({ turnId }) => turnId === '1').map(({ type }) => type);
  expect(ofFirstTurn.join(' ')).toBe(
    'turn.queued turn.started assistant_delta assistant usage.reported checkpoint.committed turn.ended',
  );
});

it('keeps the order of output that spans many batches', async () => {
  startWorker({
    async runTurn({ emit }) {
      for (let n = 0; n < 3000; n++) await emit('count', { n, text: 'é'.repeat(n % 100 === 0 ? 50_000 : 1) });
    },
  });
  const id = await create();
  expect(await ended(id)).toMatchObject({ status: 'completed' });
  const counts = (await events(id)).filter(({ type }) => type === 'count').map(({ payload }) => payload.n);
  expect(counts).toEqual(Array.from({ length: 3000 }, (_, n) => n));
});

it('serves more sessions than it can hold', async () => {
  startWorker(fakeAgent, undefined, { maxSessions: 2 });
  const ids = await Promise.all(Array.from({ length: 12 }, () => create()));
  for (const id of ids) expect(await ended(id)).toMatchObject({ status: 'completed' });
});

it('loses its lease when its heartbeats stop, and then stops the agent and writes nothing', async () => {
  let wasStopped = false;
  const agent = {
    async runTurn({ signal, emit }) {
      await once(signal, 'abort');
      await emit('too_late', {});
      wasStopped = true;
    },
  };
  startWorker(agent, () => ({ heartbeat: async () => {} }));
  const id = await create();

  expect(await ended(id)).toMatchObject({ status: 'outcome_unknown' });
  await until(() => wasStopped);
  await worker.stop();
  expect(await call(`/v1/sessions/${id}`)).toMatchObject({
    status: 'failed',
    admission_state: 'recovery_required',
    attention: { code: 'WORKER_LOST' },
  });
  expect((await events(id)).at(-1).type).toBe('recovery.required');
});

it('keeps its lease through a turn longer than the lease', async () => {
  startWorker(fakeAgent);
  const id = await create('GATE-SPEC {"final":"done","finalDelayMs":3500}');
  expect(await ended(id)).toMatchObject({ status: 'completed' });
});

it('keeps events, usage and requests in the order of the calls, though none is awaited', async () => {
  startWorker({
    runTurn({ emit, reportUsage, requestPermission }) {
      emit('first', {});
      reportUsage({ model: 'fake', input_tokens: 1, output_tokens: 2 });
      emit('second', {});
      requestPermission({ tool: 'Bash', input: {} });
      emit('third', {});
    },
  });
  const id = await create();
  expect(await ended(id)).toMatchObject({ status: 'completed', usage: { output_tokens: 2 } });
  expect((await typesOf(id)).slice(5, 10).join(' ')).toBe('first usage.reported second request.opened third');
});

it.each([
  ['only the engine writes', 'turn.ended', {}],
  ['over the limit', 'large', { text: 'x'.repeat(600_000) }],
  ['BigInt', 'number', { n: 1n }],
])('fails a turn with "%s", keeps what came before, and runs the next', async (cause, type, payload) => {
  startWorker({
    async runTurn({ turnId, emit, signal }) {
      if (turnId === '2') return emit('next', {});
      for (const event of [
        ['before', {}],
        [type, payload],
        ['after', {}],
      ])
        emit(...event);
      await once(signal, 'abort');
    },
  });
  const id = await create();
  await send(id);

  expect(await ended(id)).toMatchObject({
    status: 'failed',
    terminal_reason: expect.stringContaining(cause),
  });
  expect(await ended(id, 2)).toMatchObject({ status: 'completed' });
  expect((await typesOf(id)).filter((each) => !each.includes('.'))).toEqual(['before', 'next']);
});

it('drops what an agent writes after its turn', async () => {
  let first, lateRequest;
  startWorker({
    async runTurn(turn) {
      if (turn.turnId === '1') return void (first = turn);
      await first.emit('late', {});
      lateRequest = await first.requestPermission({ tool: 'Late', input: {} }).catch(({ name }) => name);
      await turn.emit('on_time', {});
    },
  });
  const id = await create();
  await send(id);

  expect(await ended(id, 2)).toMatchObject({ status: 'completed' });
  expect(lateRequest).toBe('AbortError');
  expect((await typesOf(id)).filter((type) => /^(late|on_time|request)/.test(type))).toEqual(['on_time']);
});

/** Its state is the turns that it has run. */
const remembering = (calls, { runTurn = () => {}, checkpoint = (turns) => turns.join() }: any) => ({
  open(session) {
    calls.push(`open ${session.checkpoint?.state ?? 'new'}`);
    return session.checkpoint?.state.split(',') ?? [];
  },
  runTurn(turn, turns) {
    turns.push(turn.turnId);
    return runTurn(turn);
  },
  checkpoint,
  close: () => calls.push('close'),
});

it('ends the turn of an agent that ignores its signal, and goes on from the last checkpoint', async () => {
  const calls = [];
  const runTurn = ({ turnId, emit }) => (turnId === '2' ? emit('deaf', {}).then(never) : undefined);
  startWorker(remembering(calls, { runTurn }), undefined, { stopGraceSeconds: 0 });
  const id = await create();
  await send(id);
  await send(id);
  await untilEvent(id, 'deaf');
  await call(`/v1/sessions/${id}/interrupt`, { target_turn_id: '2' });

  expect(await ended(id, 2)).toMatchObject({ status: 'interrupted' });
  expect(await ended(id, 3)).toMatchObject({ status: 'completed' });
  expect(calls).toEqual(['open new', 'close', 'open 1']);
});

it('obeys a kill without waiting for an agent that ignores it', async () => {
  const calls = [];
  const runTurn = ({ emit }) => emit('deaf', {}).then(never);
  startWorker(remembering(calls, { runTurn }), undefined, { stopGraceSeconds: 100 });
  const id = await create();
  await untilEvent(id, 'deaf');
  await call(`/v1/sessions/${id}/terminate`, { expected_revision: 0 });

  expect(await ended(id)).toMatchObject({ status: 'outcome_unknown' });
  expect(await typesOf(id)).toContain('lease.released');
  expect(calls).toEqual(['open new', 'close']);
});

it.each([
  ['the disk is full', () => Promise.reject(new Error('the disk is full'))],
  ['over the limit', () => 'x'.repeat(64 * 1024 + 1)],
  ['must be a string', () => ({ turns: 2 })],
])('fails a turn whose checkpoint meets "%s", and goes on from the last', async (cause, faulty) => {
  const calls = [];
  startWorker(remembering(calls, { checkpoint: (turns) => (turns.includes('2') ? faulty() : turns.join()) }));
  const id = await create();
  await send(id);
  await send(id);

  expect(await ended(id, 2)).toMatchObject({
    status: 'failed',
    terminal_reason: expect.stringContaining(cause),
  });
  expect(await ended(id, 3)).toMatchObject({ status: 'completed' });
  expect(calls).toEqual(['open new', 'close', 'open 1']);
});

it('leaves the outcome unknown when the agent says that it is', async () => {
  const crash = new OutcomeUnknown('the agent crashed');
  startWorker({ runTurn: ({ emit }) => emit('last_words', {}).then(() => Promise.reject(crash)) });
  const id = await create();
  expect(await ended(id)).toMatchObject({ status: 'outcome_unknown' });
  expect(await typesOf(id)).toContain('last_words');
  expect(errors.splice(0)).toEqual([crash]);
  expect((await call(`/v1/sessions/${id}`)).attention.reason).toBe('the agent crashed');
});

it('ends an interrupted turn whose checkpoint hangs', async () => {
  startWorker({ runTurn: ({ emit }) => emit('said', {}), checkpoint: never }, undefined, {
    stopGraceSeconds: 0.1,
  });
  const id = await create();
  await untilEvent(id, 'said');
  await call(`/v1/sessions/${id}/interrupt`, { target_turn_id: '1' });
  expect(await ended(id)).toMatchObject({ status: 'interrupted' });
});

it('counts an open that hangs as a failed start', async () => {
  startWorker({ open: never, runTurn() {} }, undefined, { openSeconds: 0.1, stopGraceSeconds: 0.1 });
  const id = await create();
  await untilEvent(id, 'lease.failed');
  expect((await call(`/v1/sessions/${id}`)).attention).toMatchObject({
    code: 'STARTUP_FAILED',
    reason: expect.stringContaining('within 0.1 s'),
  });
  await call(`/v1/sessions/${id}/close`, { expected_revision: 0 });
  await worker.stop();
  expect(errors.splice(0)).not.toEqual([]);
});

it('runs no turn that was cancelled between the order and the start', async () => {
  const ran = [];
  startWorker({ runTurn: ({ turnId }) => void ran.push(turnId) }, ({ startTurn }) => ({
    async startTurn(lease, turnId) {
      if (turnId === '1') await call(`/v1/sessions/${lease.session_id}/turns/1/cancel`, {});
      return startTurn(lease, turnId);
    },
  }));
  const id = await create();
  await send(id);
  expect(await ended(id, 2)).toMatchObject({ status: 'completed' });
  expect(ran).toEqual(['2']);
});

it('lets an idle session go, and takes it again for the next message', async () => {
  const calls = [];
  startWorker(remembering(calls, {}), undefined, { idleSeconds: 0.05 });
  const id = await create();
  await untilEvent(id, 'lease.released');
  await send(id);
  expect(await ended(id, 2)).toMatchObject({ status: 'completed' });
  expect(calls.slice(0, 3)).toEqual(['open new', 'close', 'open 1']);
});

it('makes room with an idle session rather than a busy one', async () => {
  startWorker(fakeAgent, undefined, { maxSessions: 2 });
  const busy = await create('GATE-SPEC {"steps":[{"tool":"Bash"}]}');
  const idle = await create();
  await ended(idle);
  await ended(await create());
  await call(`/v1/sessions/${busy}/answers`, { request_id: '1', kind: 'permission', action: 'allow' });
  await send(busy);
  await ended(busy, 2);

  expect(await typesOf(idle)).toContain('lease.released');
  expect(await typesOf(busy)).not.toContain('lease.released');
});

it('pauses between polls that bring no news at once, and does not take them for idleness', async () => {
  let emptyPolls = 0;
  let isAwaitingPause = false;
  let spins = 0;
  startWorker(fakeAgent, ({ nextOrder }) => ({
    async nextOrder(lease, { known }, signal) {
      if (isAwaitingPause) spins++;
      const order = await nextOrder(lease, { known, wait: 0 }, signal);
      if (order.tag !== known) return order;
      emptyPolls++;
      // A poll that comes before this timer has followed no pause.
      isAwaitingPause = true;
      void sleep(0).then(() => (isAwaitingPause = false));
      return order;
    },
  }));
  const id = await create();
  await ended(id);
  await until(() => emptyPolls >= 3);

  expect(spins).toBe(0);
  expect(await typesOf(id)).not.toContain('lease.released');
});
