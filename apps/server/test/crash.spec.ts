import { expectRefusal, NO_WORKER, note, range, sessionAt, slowMessage, useServer } from './support/api.js';
import { expectIntactChain } from './support/chain.js';
import { until } from './support/server.js';
import { anyStore, stores } from './support/stores.js';

const env = { TURNLOG_LEASE_SECONDS: '2' };

describe('SIGKILL', () => {
  describe.each(stores)('under concurrent writes on $name', (store) => {
    const api = useServer(store, { env });

    /** What each acknowledgement promised: a session, and events that it must hold. */
    const promised: { id: string; events: object[] }[] = [];
    const receipts: string[] = [];
    const seenLive: { id: string; line: string }[] = [];

    async function writeUntilKilled() {
      const [shared, batched] = [await api.openSession(), await api.openSession()];
      const stream = await api.stream(`${shared.v1}/events`);
      const target = promised.length + 300;
      let isKilled = false;

      const append = async (n) => {
        promised.push({ id: shared.id, events: [await api.append(shared, note({ n }))] });
      };
      const appendBatch = async (n) => {
        const { firstSeq, lastSeq } = await api.append(batched, Array(7).fill(note({ n })));
        promised.push({
          id: batched.id,
          events: range(firstSeq, lastSeq).map((seq) => ({ seq, payload: { n } })),
        });
      };
      const converse = async (n) => {
        const session = await api.startSession(`first ${n}`);
        promised.push({ id: session.id, events: [{ type: 'turn.queued', turnId: '1' }] });
        receipts.push(session.receipt);
        await api.send(session, `second ${n}`);
        promised.push({ id: session.id, events: [{ turnId: '2', payload: { message: `second ${n}` } }] });
      };
      const follow = async () => {
        seenLive.push({ id: shared.id, line: (await stream.take(1))[0].data });
      };

      const repeat = async (step, writer) => {
        try {
          for (let n = 0; ; n++) await step(`${writer}.${n}`);
        } catch (error) {
          if (!isKilled) throw error;
        }
      };
      const kill = async () => {
        await until(() => promised.length >= target);
        isKilled = true;
        await api.server.stop('SIGKILL');
      };
      const steps = [...Array(8).fill(append), ...Array(4).fill(appendBatch), converse, converse, follow];
      await Promise.all([...steps.map(repeat), kill()]);
      return batched;
    }

    /** All that the read models serve. */
    async function readModels() {
      const { sessions, projects } = await api.overview();
      const paths = [
        '/projects/default/sessions',
        ...['idle', 'queued', 'failed'].map((status) => `/v1/sessions?status=${status}`),
        ...sessions.flatMap(({ id }) => ['', '/turns', '/usage'].map((part) => sessionAt(id).v1 + part)),
        ...receipts,
      ];
      const answers = {};
      for (const path of paths) answers[path] = await api.read(path);
      return { sessions, projects, answers };
    }

    const batchedSessions = [];
    const streams = new Map<string, string[]>();
    beforeAll(async () => {
      batchedSessions.push(await writeUntilKilled());
      await api.server.start();
      batchedSessions.push(await writeUntilKilled());
      // With no worker, nothing writes once the leases of the dead one have expired.
      await api.server.start({ ...NO_WORKER, env });
      await until(async () => {
        for (const { id } of (await api.overview()).sessions) streams.set(id, await api.lines(sessionAt(id)));
        const lastLeaseEvent = (lines) => lines.findLast((line) => line.includes('"type":"lease.')) ?? '';
        return ![...streams.values()].some((lines) => lastLeaseEvent(lines).includes('lease.acquired'));
      });
    });

    it('loses no acknowledged event', () => {
      const stored = new Map([...streams].map(([id, lines]) => [id, lines.map((line) => JSON.parse(line))]));
      expect(promised.length).toBeGreaterThanOrEqual(600);
      for (const { id, events } of promised) {
        for (const event of events as any[]) {
          const candidates = event.seq ? [stored.get(id)[event.seq - 1]] : stored.get(id);
          expect(candidates).toContainEqual(expect.objectContaining(event));
        }
      }
    });

    it('loses no event that a live reader was shown', () => {
      expect(seenLive.length).toBeGreaterThan(2);
      for (const { id, line } of seenLive) expect(streams.get(id)[JSON.parse(line).seq - 1]).toBe(line);
    });

    it('leaves no gap, no broken chain and no part of a batch', () => {
      for (const lines of streams.values()) expectIntactChain(lines);
      for (const { id } of batchedSessions) expect(streams.get(id).length % 7).toBe(1);
    });

    it('leaves no turn running, and none started twice', async () => {
      expect((await api.read('/v1/sessions?status=running')).items).toEqual([]);
      for (const lines of streams.values()) {
        const events = lines.map((line) => JSON.parse(line));
        const started = events.filter(({ type }) => type === 'turn.started').map(({ turnId }) => turnId);
        expect(started).toEqual(range(1, started.length).map(String));
      }
    });

    it('leaves read models that match the log and equal a rebuild', async () => {
      const survived = await readModels();
      for (const { id, next_seq } of survived.sessions) expect(next_seq).toBe(streams.get(id).length + 1);
      await api.rebuild();
      expect(await readModels()).toEqual(survived);
    });
  });

  describe.each(anyStore)('during a turn on $name', (store) => {
    const api = useServer(store, { env });
    let running;
    let closing;
    let idle;

    beforeAll(async () => {
      [running, closing] = [await api.startSession(slowMessage()), await api.startSession(slowMessage())];
      await api.send(running, 'waiting');
      for (const session of [running, closing]) await api.untilTurn(session, '1', 'running');
      await api.transition(closing, 'closing');
      idle = await api.startSession();
      await api.untilTurn(idle, '1', 'completed');
      await api.server.restart('SIGKILL');
      for (const session of [running, closing]) await api.untilTurn(session, '1', 'outcome_unknown');
    });

    it('makes its outcome unknown and asks for recovery', async () => {
      const session = await api.read(running.v1);
      expect(session).toMatchObject({
        status: 'failed',
        admission_state: 'recovery_required',
        attention: { code: 'WORKER_LOST' },
        current_turn_id: null,
        revision: 0,
      });
      expect(
        (await api.read('/v1/sessions?admission_state=recovery_required&attention=WORKER_LOST')).items,
      ).toEqual([session]);
      expect((await api.read(running.lifecycle)).status).toBe('active');
      expect((await api.read(running.receipt)).status).toBe('failed');
      expect((await api.read(`${running.v1}/usage`)).cost).toMatchObject({
        complete: false,
        unreported_turn_count: 1,
      });
      expectRefusal(await api.post(`${running.v1}/messages`, { message: 'more' }), 409, 'RECOVERY_REQUIRED');
    });

    it('ends a closing session abnormally', async () => {
      expect(await api.read(closing.lifecycle)).toMatchObject({
        status: 'closed_abnormally',
        terminationReason: 'heartbeat_timeout',
      });
    });

    it('costs a session between turns nothing', async () => {
      await api.send(idle, 'again');
      await api.untilTurn(idle, '2', 'completed');
      expect(await api.read(idle.v1)).toMatchObject({
        status: 'idle',
        attention: null,
        checkpoint_revision: 1,
      });
    });

    it('keeps the queued message and runs nothing again, even after a rebuild', async () => {
      const before = await api.lines(running);
      await api.rebuild();
      // The worker takes the oldest waiting session first, so by now it has passed this one over.
      await api.untilTurn(await api.startSession(), '1', 'completed');

      expect(await api.lines(running)).toEqual(before);
      expect(before.filter((line) => JSON.parse(line).type === 'turn.started')).toHaveLength(1);
      expect((await api.read(`${running.v1}/turns`)).items).toMatchObject([
        { status: 'outcome_unknown' },
        { status: 'queued', message: 'waiting' },
      ]);
    });
  });
});
