import { expectRefusal, NO_WORKER, useServer } from './support/api.js';
import { HELD_STILL, ManualWorker } from './support/manual-worker.js';
import { clockShiftedBy, until } from './support/server.js';
import { readModelStores } from './support/stores.js';

const ALLOW = { request_id: '1', kind: 'permission', action: 'allow' };
const NAMES = ['asking', 'long', 'pausing', 'closing', 'deaf', 'silent', 'silentClosing', 'silentIdle'];

// One server is started three times, each time later. The tests follow its sessions, and so run in order.
describe.each(readModelStores)('timers across restarts on $name', (store) => {
  const api = useServer(store, HELD_STILL);
  const worker = new ManualWorker([api]);
  const sessions: Record<string, any> = {};

  const restartAfter = (minutes: number, leaseSeconds: number) =>
    api.server.restart('SIGKILL', {
      ...NO_WORKER,
      env: {
        ...clockShiftedBy(minutes * 60),
        TURNLOG_LEASE_SECONDS: String(leaseSeconds),
      },
    });
  const untilAttention = ({ v1 }) => until(async () => (await api.read(v1)).attention);

  beforeAll(async () => {
    for (const name of NAMES) {
      const session = await api.startSession();
      sessions[name] = { ...session, lease: await worker.run(session) };
    }
    const { asking, pausing, closing, deaf, silent, silentClosing, silentIdle } = sessions;
    await asking.lease.ask();
    await api.control(pausing, 'pause');
    await api.control(closing, 'close');
    deaf.interrupt = await api.accepted(`${deaf.v1}/interrupt`, { target_turn_id: '1' });
    await api.send(silent, 'second');
    await api.control(silentClosing, 'close');
    await silentIdle.lease.end();
  });

  describe('after 31 minutes', () => {
    beforeAll(() => restartAfter(31, 3600));

    it('deny an unanswered request, tell its worker, and refuse a late answer', async () => {
      const { v1, lease } = sessions.asking;
      expect(await lease.resolution('1', 300)).toMatchObject({ action: 'deny', cause: 'expired' });
      expectRefusal(await api.post(`${v1}/answers`, ALLOW), 409, 'REQUEST_EXPIRED');
      expect((await api.events(sessions.asking)).at(-1)).toMatchObject({
        type: 'request.resolved',
        by: 'system',
      });
    });

    it('say that a pause and a close are blocked, and by what', async () => {
      const { pausing, closing } = sessions;
      expect(await untilAttention(pausing)).toEqual({ code: 'PAUSE_BLOCKED', reason: 'long_turn' });
      await closing.lease.ask();
      expect(await untilAttention(closing)).toEqual({ code: 'CLOSE_BLOCKED', reason: 'pending_request' });
    });

    it('stop no turn yet, and give every worker a full period after the outage', async () => {
      expect((await sessions.long.lease.order()).action).toBe('run_turn');
      expect(await worker.heartbeat(...NAMES.map((name) => sessions[name].lease))).toEqual([]);
    });
  });

  describe('after 61 minutes', () => {
    let beating;
    beforeAll(async () => {
      await restartAfter(61, 3);
      const leases = ['asking', 'long', 'deaf'].map((name) => sessions[name].lease);
      beating = setInterval(() => worker.heartbeat(...leases).catch(() => {}), 200);
    });
    afterAll(() => clearInterval(beating));

    it('stop a turn that has run for an hour, and fail it', async () => {
      const { v1, lease } = sessions.long;
      await until(async () => (await lease.order()).action === 'stop_turn');
      await lease.end({ status: 'interrupted' });
      expect(await api.read(`${v1}/turns/1`)).toMatchObject({
        status: 'failed',
        terminal_reason: 'turn_timeout',
      });
      expect((await api.read(v1)).status).toBe('idle');
    });

    it('lose a worker that still beats but has ignored a stop', async () => {
      const { deaf } = sessions;
      expect(await untilAttention(deaf)).toEqual({
        code: 'WORKER_LOST',
        reason: 'stop_ignored',
        turn_id: '1',
      });
      expect((await api.read(deaf.interrupt)).error.code).toBe('CONTROL_SUPERSEDED');
      expect(await worker.heartbeat(deaf.lease)).toEqual([deaf.lease.ref]);
    });

    it('lose a silent worker: its turn is unknown, and the queue stays', async () => {
      const { silent } = sessions;
      expect(await api.untilSession(silent, { admission_state: 'recovery_required' })).toMatchObject({
        status: 'failed',
        attention: { code: 'WORKER_LOST', reason: 'heartbeat_timeout' },
        queued_turn_count: 1,
        revision: 0,
      });
      expect((await api.read(`${silent.v1}/turns/1`)).status).toBe('outcome_unknown');
      expectRefusal(await silent.lease.post('turns/1/end', { status: 'completed' }), 409, 'LEASE_LOST');
    });

    it('close abnormally a closing session whose worker is silent', async () => {
      await api.untilSession(sessions.silentClosing, { admission_state: 'closed' });
      expect(await api.read(sessions.silentClosing.lifecycle)).toMatchObject({
        status: 'closed_abnormally',
        terminationReason: 'heartbeat_timeout',
      });
    });

    it('hand on a session whose worker fell silent between turns, at no cost', async () => {
      const { silentIdle } = sessions;
      await api.send(silentIdle, 'second');
      expect((await worker.claim(silentIdle)).granted).toMatchObject({
        epoch: 2,
        checkpoint: { revision: 0 },
      });
      expect(await api.read(silentIdle.v1)).toMatchObject({ status: 'queued', attention: null });
    });

    it('leave alone a worker that beats, in a turn that spent half of the hour waiting for a person', async () =>
      expect((await sessions.asking.lease.order()).action).toBe('run_turn'));
  });
});
