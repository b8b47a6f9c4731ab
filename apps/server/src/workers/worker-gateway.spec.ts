import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SYSTEM } from '@turnlog/domain';
import { fakeAgent, Worker } from '@turnlog/worker';
import { until } from '../../test/support/server.js';
import { createApp } from '../app.js';
import { ensureOwner } from '../start/owner.js';
import { openStores } from '../start/stores.js';
import { inProcessProtocol } from './in-process-protocol.js';
import { WorkerGateway } from './worker-gateway.js';

let settings, stores, app, worker, errors;

beforeAll(async () => {
  const dataDir = await mkdtemp(join(tmpdir(), 'turnlog-'));
  settings = { dataDir, leaseSeconds: 2, ownerKey: 'key', ownerPassword: 'password' };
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

function startWorker(agent, wrap: any = () => ({}), maxSessions = 10) {
  const protocol = inProcessProtocol(app.get(WorkerGateway), SYSTEM);
  errors = [];
  worker = new Worker({
    protocol: { ...protocol, ...wrap(protocol) },
    agent,
    workerId: 'worker',
    profiles: ['fake'],
    maxSessions,
    drainSeconds: 0,
    onError: (error) => errors.push(error),
  });
}

const call = async (url, payload?) =>
  (
    await app.inject({
      url,
      method: payload ? 'POST' : 'GET',
      payload,
      headers: { authorization: 'Bearer key' },
    })
  ).json();
const create = async (message = 'hello') => (await call('/v1/sessions', { message })).session_id;
const events = async (id) => (await call(`/v1/sessions/${id}/events?limit=10000`)).items;
const ended = (id, turn = 1) =>
  until(async () => {
    const answer = await call(`/v1/sessions/${id}/turns/${turn}`);
    return answer.ended_at && answer;
  });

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
  const losingFirstAnswer = (send) => {
    let calls = 0;
    return async (...args) => {
      const answer = await send(...args);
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
  startWorker(fakeAgent, undefined, 2);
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
