import { NO_WORKER, range, slowMessage, useServer } from './support/api.js';
import { until } from './support/server.js';
import { anyStore } from './support/stores.js';
import {
  answerRequest,
  control,
  eventsOf,
  FAKE_WORKER,
  GATED_MESSAGE,
  payloadsOf,
  TEST_WORKER,
  untilRequest,
  untilState,
  useWorkers,
} from './support/worker-process.js';

describe.each(anyStore)('worker processes on $name', (store) => {
  const api = useServer(store, NO_WORKER);
  const workers = useWorkers(api);

  describe('that take over from another', () => {
    let paused, poisoned, unstartable;

    // The failed starts wait out their backoff together.
    beforeAll(async () => {
      const first = await workers.start(TEST_WORKER);
      [paused, poisoned] = await Promise.all(['one', 'poison'].map((message) => api.startSession(message)));
      await api.send(paused, GATED_MESSAGE);
      await api.send(paused, 'recall');
      await untilRequest(api, paused);
      await control(api, paused, 'pause');
      await answerRequest(api, paused);
      await untilState(api, paused, 'paused');
      await api.untilTurn(poisoned, '1', 'completed');
      await first.stop();

      await api.send(poisoned, 'recall');
      unstartable = await api.startSession('recall');
      await workers.start(TEST_WORKER, { CANNOT_START: 'yes' });
    });
    afterAll(() => workers.stopAll());

    it('resume a paused session from its checkpoint', async () => {
      expect((await api.read(`${paused.v1}/turns/3`)).status).toBe('queued');
      await control(api, paused, 'resume');
      await api.untilTurn(paused, '3', 'completed');

      expect((await payloadsOf(api, paused, 'assistant')).at(-1).text).toBe(`one,${GATED_MESSAGE},recall`);
      const holders = (await payloadsOf(api, paused, 'lease.acquired')).map(({ worker_id }) => worker_id);
      expect(new Set(holders).size).toBe(2);
    });

    it('say why they cannot start or restore, and after three tries a person decides', async () => {
      expect((await untilState(api, unstartable, 'recovery_required')).attention).toMatchObject({
        code: 'STARTUP_FAILED',
        reason: 'no model is configured',
      });
      expect((await untilState(api, poisoned, 'recovery_required')).attention).toMatchObject({
        code: 'RESTORE_FAILED',
        reason: 'the state is poisoned',
      });
      expect(await eventsOf(api, unstartable, 'lease.failed')).toHaveLength(3);
      expect(await eventsOf(api, unstartable, 'turn.started')).toEqual([]);

      await workers.stopAll();
      await workers.start(TEST_WORKER);
      await control(api, unstartable, 'recovery-decisions', { decision: 'retry_restore', reason: 'mended' });
      await control(api, poisoned, 'recovery-decisions', { decision: 'start_fresh', reason: 'past mending' });
      await api.untilTurn(unstartable, '1', 'completed');
      await api.untilTurn(poisoned, '2', 'completed');
      expect((await payloadsOf(api, poisoned, 'assistant')).at(-1).text).toBe('recall');
    });
  });

  describe('that are told to stop', () => {
    it('finish a turn within the drain time, start no other, and let go', async () => {
      const worker = await workers.start(FAKE_WORKER, { TURNLOG_DRAIN_SECONDS: '600' });
      const [busy, idle] = await Promise.all([api.startSession(GATED_MESSAGE), api.startSession()]);
      await api.send(busy, 'for the next worker');
      await untilRequest(api, busy);
      await api.untilTurn(idle, '1', 'completed');

      worker.signal('SIGTERM');
      await until(async () => (await eventsOf(api, idle, 'lease.released')).length);
      await answerRequest(api, busy);
      expect([await worker.exitCode, worker.stderr]).toEqual([0, '']);
      expect((await api.read(`${busy.v1}/turns`)).items).toMatchObject([
        { status: 'completed' },
        { status: 'queued' },
      ]);
      expect((await api.events(busy)).at(-1).type).toBe('lease.released');
    });

    it('interrupt a turn that outlasts it, with its usage and a checkpoint', async () => {
      const worker = await workers.start(FAKE_WORKER);
      const session = await api.startSession(GATED_MESSAGE);
      await untilRequest(api, session);

      expect([await worker.stop(), worker.stderr]).toEqual([0, '']);
      expect(await api.read(`${session.v1}/turns/1`)).toMatchObject({
        status: 'interrupted',
        terminal_reason: 'worker_shutdown',
        usage: { input_tokens: Math.ceil(GATED_MESSAGE.length / 4), output_tokens: 0 },
      });
      expect(await api.read(session.v1)).toMatchObject({ admission_state: 'active', checkpoint_revision: 0 });
      expect((await api.events(session)).at(-1).type).toBe('lease.released');
    });
  });

  it('that are full let a waiting session in between the turns of a long queue', async () => {
    const [stuck, busy] = [await api.startSession(slowMessage()), await api.startSession(slowMessage(200))];
    await Promise.all(range(1, 50).map(() => api.send(busy, slowMessage(200))));
    await workers.start([...FAKE_WORKER, '--max-sessions', '2']);
    await api.untilTurn(stuck, '1', 'running');
    await api.untilStarted(busy, '1');

    const late = await Promise.all(range(1, 3).map(() => api.startSession()));
    for (const session of late) await api.untilTurn(session, '1', 'completed');
    const { queued_turn_count: left } = await api.read(busy.v1);
    expect(left).toBeGreaterThan(1);
    await until(async () => (await api.read(busy.v1)).queued_turn_count < left);
    expect((await api.read(stuck.v1)).status).toBe('running');
  });
});
