import { expectRefusal, expectStatus, NO_WORKER, range, slowMessage, useServer } from './support/api.js';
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

const leaseOf = (seconds: number) => ({ ...NO_WORKER, env: { TURNLOG_LEASE_SECONDS: String(seconds) } });

describe.each(anyStore)('faults around worker processes on $name', (store) => {
  const api = useServer(store, leaseOf(3));
  const workers = useWorkers(api);

  describe('a worker that is lost in a turn', () => {
    let ofKilled, ofFrozen, frozen;

    // Both leases run out in the same wait. Each worker has room for one session, so each gets its own.
    beforeAll(async () => {
      ofKilled = await api.startSession(slowMessage());
      await api.send(ofKilled, 'queued behind it');
      const killed = await workers.start([...FAKE_WORKER, '--max-sessions', '1']);
      await api.untilTurn(ofKilled, '1', 'running');
      ofFrozen = await api.startSession('count');
      frozen = await workers.start(TEST_WORKER);
      await untilRequest(api, ofFrozen);

      frozen.signal('SIGSTOP');
      await killed.stop('SIGKILL');
    });

    it('and wakes past its lease has its writes refused, and stops its agent', async () => {
      await untilState(api, ofFrozen, 'recovery_required');
      const lines = await api.lines(ofFrozen);
      frozen.signal('SIGCONT');
      await until(() => frozen.stdout.includes(`closed ${ofFrozen.id}`));

      const write = `/v1/worker/sessions/${ofFrozen.id}/leases/1/turns/1/end`;
      expectRefusal(await api.post(write, { status: 'completed' }), 409, 'LEASE_LOST');
      await api.untilTurn(await api.startSession('the worker goes on'), '1', 'completed');
      expect(await api.lines(ofFrozen)).toEqual(lines);
      expect(frozen.stderr).toBe('');
    });

    it('by a kill leaves the outcome unknown and the queued message kept, and nothing runs again', async () => {
      expect(await untilState(api, ofKilled, 'recovery_required')).toMatchObject({
        status: 'failed',
        attention: { code: 'WORKER_LOST', turn_id: '1' },
      });
      expect((await api.read(`${ofKilled.v1}/turns`)).items).toMatchObject([
        { status: 'outcome_unknown' },
        { status: 'queued', message: 'queued behind it' },
      ]);

      const decision = { decision: 'abandon', target_turn_id: '1', reason: 'it did nothing' };
      await control(api, ofKilled, 'recovery-decisions', decision);
      await control(api, ofKilled, 'resume');
      await api.untilTurn(ofKilled, '2', 'completed');
      expect((await eventsOf(api, ofKilled, 'turn.started')).map(({ turnId }) => turnId)).toEqual(['1', '2']);
    });
  });

  describe('with a worker that stays', () => {
    let worker;

    beforeAll(async () => {
      await workers.stopAll();
      worker = await workers.start(TEST_WORKER);
    });

    it('an interrupt closes two open tool calls and keeps half a text, and the next turn runs', async () => {
      const session = await api.startSession('stall');
      await api.send(session, 'next');
      await until(async () => (await eventsOf(api, session, 'assistant_delta')).length);
      expectStatus(await api.post(`${session.v1}/interrupt`, { target_turn_id: '1' }), 202);
      await api.untilTurn(session, '2', 'completed');

      expect((await api.read(`${session.v1}/turns/1`)).status).toBe('interrupted');
      expect(await eventsOf(api, session, 'tool_result')).toMatchObject(
        ['a', 'b'].map((id) => ({
          turnId: '1',
          actor: { kind: 'system' },
          payload: { tool_use_id: id, is_error: true },
        })),
      );
      expect(await payloadsOf(api, session, 'assistant_delta')).toEqual([
        { text: 'half a' },
        { text: 'next' },
      ]);
    });

    it('an interrupt of turn 1 after turn 2 has started is a no-op', async () => {
      const session = await api.startSession();
      await api.send(session, GATED_MESSAGE);
      await untilRequest(api, session);

      const answer = await api.post(`${session.v1}/interrupt`, { target_turn_id: '1' });
      expect(expectStatus(answer, 202).no_op).toBe(true);
      await answerRequest(api, session);
      await api.untilTurn(session, '2', 'completed');
    });

    it('a terminate kills the run', async () => {
      const session = await api.startSession('stall');
      await until(async () => (await eventsOf(api, session, 'assistant_delta')).length);
      await control(api, session, 'terminate');

      expect((await untilState(api, session, 'recovery_required')).attention.code).toBe('OUTCOME_UNKNOWN');
      expect(await eventsOf(api, session, 'lease.released')).toHaveLength(1);
      await until(() => worker.stdout.includes(`closed ${session.id}`));
    });

    describe.each(['SIGTERM', 'SIGKILL'] as const)('after the server is restarted by %s', (signal) => {
      let gated, request, counting, idle;

      beforeAll(async () => {
        [gated, counting, idle] = await Promise.all(
          [GATED_MESSAGE, 'count', 'hello'].map((message) => api.startSession(message)),
        );
        request = await untilRequest(api, gated);
        await untilRequest(api, counting);
        await api.untilTurn(idle, '1', 'completed');
        await api.server.restart(signal, leaseOf(30));
      });

      it('an open permission is still listed, and of an allow and a deny at once one wins', async () => {
        expect((await api.read(`${gated.v1}/pending-requests`)).items).toEqual([request]);
        const [allow, deny] = await Promise.all(
          ['allow', 'deny'].map((action) =>
            api.post(`${gated.v1}/answers`, { request_id: request.request_id, kind: 'permission', action }),
          ),
        );
        const isDenied = deny!.status === 202;
        expectStatus(isDenied ? deny! : allow!, 202);
        expectRefusal(isDenied ? allow! : deny!, 409, 'REQUEST_STALE');

        await api.untilTurn(gated, '1', 'completed');
        expect(await payloadsOf(api, gated, 'tool_result')).toMatchObject([{ is_error: isDenied }]);
      });

      it('a turn that was writing goes on, with no event lost or stored twice', async () => {
        await answerRequest(api, counting);
        await api.untilTurn(counting, '1', 'completed');

        const [{ n: last }] = await payloadsOf(api, counting, 'counted');
        expect((await payloadsOf(api, counting, 'count')).map(({ n }) => n)).toEqual(range(1, last));
      });

      it('an idle session is still held', async () => {
        await api.send(idle, 'again');
        await api.untilTurn(idle, '2', 'completed');
        expect(await eventsOf(api, idle, 'lease.acquired')).toHaveLength(1);
      });
    });
  });
});
