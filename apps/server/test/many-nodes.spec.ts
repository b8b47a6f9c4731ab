import { randomUUID } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import {
  expectRefusal,
  expectStatus,
  NO_WORKER,
  note,
  range,
  sessionAt,
  slowMessage,
} from './support/api.js';
import { expectIntactChain } from './support/chain.js';
import { idsOf, linesOf } from './support/event-stream.js';
import { useNodes } from './support/nodes.js';
import { until } from './support/server.js';
import { describeEachSharedStore } from './support/stores.js';

const env = { TURNLOG_LEASE_SECONDS: '2' };

describe('two nodes', () => {
  describeEachSharedStore('on $name', (store) => {
    // Only the first has a worker.
    const nodes = useNodes(store, { env }, { ...NO_WORKER, env });
    const [a, b] = nodes;
    const onBoth = (count, send) => Promise.all(range(1, count).map((n) => send(nodes[n % 2], n)));

    it('agree on one owner, and only the node that made it keeps its secrets', async () => {
      const secrets = await Promise.all(
        nodes.map(async ({ server }) =>
          (await readdir(server.dataDir)).filter((name) => name.startsWith('owner')),
        ),
      );
      expect(secrets.map((names) => names.sort().join()).sort()).toEqual(['', 'owner.key,owner.password']);
      const [first, second] = await onBoth(2, async (node) => node.read((await node.openSession()).v1));
      expect(first.created_by).toBe(second.created_by);
    });

    it('store racing appends once each, with no gap', async () => {
      const session = await a.openSession();
      const answers = await onBoth(200, (node, n) => node.append(session, note({ n })));
      const lines = await b.lines(session);
      expectIntactChain(lines);
      expect(lines.slice(1).map((line) => JSON.parse(line))).toEqual(answers.sort((x, y) => x.seq - y.seq));
    });

    it('number racing messages in one order, and run each turn once', async () => {
      const session = await b.startSession();
      const answers = await onBoth(40, (node, n) => node.send(session, `message ${n}`));
      expect(answers.map(({ turn_id }) => Number(turn_id)).sort((x, y) => x - y)).toEqual(range(2, 41));
      await b.untilTurn(session, '41', 'completed');
      const started = (await b.events(session)).filter(({ type }) => type === 'turn.started');
      expect(started.map(({ turnId }) => Number(turnId))).toEqual(range(1, 41));
    });

    it('let one of several guarded appends win', async () => {
      const { lifecycle } = await a.openSession();
      const answers = await onBoth(10, (node) => node.post(`${lifecycle}/events?expectedNextSeq=2`, note()));
      expect(answers.map(({ status }) => status).sort()).toEqual([201, ...Array(9).fill(409)]);
    });

    it('refuse nothing, and accept nothing, on stale state', async () => {
      const session = await a.openSession();
      await b.transition(session, 'active');
      await a.transition(session, 'closing');
      await b.transition(session, 'closed');
      expectRefusal(await a.post(`${session.lifecycle}/events`, note()), 409, 'SESSION_CLOSED');

      const named = await a.openSession('default', { name: 'first' });
      await b.patch(named.v1, { title: 'second' });
      await a.patch(named.v1, { title: 'first' });
      expect((await b.read(named.v1)).title).toBe('first');
    });

    it('answer one idempotency key alike', async () => {
      const project_id = await a.createProject();
      const key = { 'idempotency-key': randomUUID() };
      const created = await onBoth(10, async (node) =>
        expectStatus(await node.post('/v1/sessions', { message: 'once', project_id }, key), 201),
      );
      expect(created).toEqual(Array(10).fill(created[0]));
      expect(await b.read(`/projects/${project_id}/sessions`)).toHaveLength(1);

      const { v1 } = sessionAt(created[0].session_id);
      const sent = await onBoth(10, async (node) =>
        expectStatus(await node.post(`${v1}/messages`, { message: 'again' }, key), 202),
      );
      expect(sent.map(({ turn_id }) => turn_id)).toEqual(Array(10).fill('2'));
      expectRefusal(await b.post(`${v1}/messages`, { message: 'other' }, key), 409, 'IDEMPOTENCY_CONFLICT');
    });

    it('open one technical session', async () => {
      const path = `/projects/${await b.createProject()}`;
      const answers = await onBoth(6, async (node) =>
        expectStatus(await node.post(`${path}/repo-bootstraps`, { repositoryId: 'r' }), 201),
      );
      expect(await a.read(`${path}/sessions`)).toMatchObject([{ id: answers[0].sessionId, technical: true }]);
      expect(answers).toEqual(Array(6).fill(answers[0]));
    });

    it("show each other's writes at once, in lists too", async () => {
      for (const n of range(1, 10)) {
        const [writer, reader] = [nodes[n % 2], nodes[1 - (n % 2)]];
        const projectId = await writer.createProject();
        const session = await writer.openSession(projectId);
        expect(await reader.read(`/projects/${projectId}/sessions`)).toMatchObject([{ nextSeq: 2 }]);
        await reader.read(session.v1);
        await writer.append(session, note());
        expect((await reader.read(session.v1)).next_seq).toBe(3);
        expect((await reader.read(`/v1/sessions?project_id=${projectId}`)).items).toMatchObject([
          { next_seq: 3 },
        ]);
      }
    });

    it("bring each other's events to live readers, up to the closing one", async () => {
      const session = await a.openSession();
      const streams = await onBoth(2, (node) => node.stream(`${session.v1}/events`));
      const held = b.read(`${session.v1}/events?afterSeq=1&wait=50`);
      await a.append(session, note());
      expect((await held).items).toMatchObject([{ seq: 2 }]);
      await onBoth(100, (node) => node.append(session, note()));
      await a.transition(session, 'closed_abnormally');

      for (const stream of streams) {
        const frames = await stream.rest();
        expect(idsOf(frames)).toEqual(range(1, 103));
        expect(linesOf(frames)).toEqual(await a.lines(session));
      }
    });

    it("keep the lease of another node's live worker", async () => {
      const session = await b.startSession(slowMessage(5000));
      const turn = await until(async () => {
        const answer = await b.read(`${session.v1}/turns/1`);
        return answer.ended_at && answer;
      });
      expect(turn.status).toBe('completed');
    });

    it('go on when one freezes in a turn, and refuse its writes when it wakes', async () => {
      const session = await b.startSession(slowMessage(1500));
      await b.untilTurn(session, '1', 'running');
      a.server.process.kill('SIGSTOP');
      try {
        await b.untilTurn(session, '1', 'outcome_unknown');
        expect((await b.read('/v1/sessions?attention=WORKER_LOST')).items).toMatchObject([
          { id: session.id },
        ]);
      } finally {
        a.server.process.kill('SIGCONT');
      }
      const before = await b.lines(session);
      await a.untilTurn(await a.startSession(), '1', 'completed');
      await a.server.stop();
      expect(await b.lines(session)).toEqual(before);
    });
  });
});
