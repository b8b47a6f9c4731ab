import { rm } from 'node:fs/promises';
import { EsdbDouble } from '../../../libs/log/test/esdb/double.js';
import { describeWithPostgres } from '../../../libs/log/test/postgres/databases.js';
import { expectRefusal, expectStatus, note } from './support/api.js';
import { expectIntactChain } from './support/chain.js';
import { linesOf } from './support/event-stream.js';
import { useNodes } from './support/nodes.js';
import { failedStart, newDataDir, until } from './support/server.js';
import { installOnEsdb } from './support/stores.js';

describeWithPostgres('two nodes on an EventStoreDB that fails', () => {
  let double: EsdbDouble;
  const nodes = useNodes({
    name: 'EventStoreDB',
    async install() {
      double = await EsdbDouble.start();
      return installOnEsdb({ url: double.url, destroy: async () => double.down() });
    },
  });
  const [a, b] = nodes;

  async function untilReady() {
    for (const node of nodes) await until(async () => (await node.get('/readyz')).status === 200);
  }

  it.each([
    ['down', () => double.down(), () => double.up()],
    ['frozen', () => (double.isFrozen = true), () => (double.isFrozen = false)],
  ])('answer 503 while it is %s, and recover with no restart', async (_, fail, recover) => {
    const session = await a.openSession();
    fail();
    const answers = await Promise.all([
      a.post(`${session.lifecycle}/events`, note()),
      b.post('/v1/sessions', { message: 'hello' }),
      a.get(session.v1),
      b.get(`${session.v1}/events`, { accept: 'text/event-stream' }),
    ]);
    for (const answer of answers) {
      expectRefusal(answer, 503, 'STORE_UNAVAILABLE');
      expect(answer.headers.get('retry-after')).toBe('1');
    }
    expect(await a.get('/readyz')).toMatchObject({ status: 503, body: { log: 'down', database: 'up' } });
    expect((await a.get('/healthz')).status).toBe(200);

    await recover();
    await untilReady();
    expect((await a.append(session, note())).seq).toBe(2);
    expect(await b.untilTurn(await a.startSession(), '1', 'completed')).toMatchObject({ message: 'hello' });
  });

  it.each(['reply is an error', 'reply never comes'] as const)(
    'store an event once when the %s',
    async (fault) => {
      const session = await a.openSession();
      double.appendFaults.push(fault);
      const { text } = await a.post(`${session.lifecycle}/events`, note());

      expect(double.appendFaults).toEqual([]);
      expect((await b.lines(session)).slice(1)).toEqual([text]);
    },
  );

  it('store an event once when every reply is lost and the client tries the other node', async () => {
    const session = await a.openSession();
    const send = (node) => node.post(`${session.lifecycle}/events`, note(), { 'idempotency-key': 'once' });
    double.appendFaults.push(...Array(20).fill('reply is an error'));
    expectRefusal(await send(a), 503, 'STORE_UNAVAILABLE');
    double.appendFaults.length = 0;

    expect(expectStatus(await send(b), 201).seq).toBe(2);
    expect((await a.append(session, note())).seq).toBe(3);
    expectIntactChain(await b.lines(session));
  });

  it("keep a live tail going when its node's subscription falls silent", async () => {
    const session = await a.openSession();
    const tail = await b.stream(`${session.v1}/events`);
    await a.appendNotes(session, 2);
    const frames = await tail.take(3);

    await until(() => double.subscriptions.length === nodes.length);
    double.silenceSubscriptions();
    await a.appendNotes(session, 3);
    frames.push(...(await tail.take(3)));
    expect(linesOf(frames)).toEqual(await a.lines(session));
    await tail.close();
  });

  it('keep a third node from starting while it is down, with one line that hides the password', async () => {
    double.down();
    const dataDir = await newDataDir();
    const TURNLOG_LOG_URL = `kurrentdb://me:s3cret@${double.host}?tls=false`;
    const refusal = await failedStart(dataDir, { ...a.server.installation.env, TURNLOG_LOG_URL });
    await rm(dataDir, { recursive: true });

    expect(refusal).toEqual({ status: 1, lines: [expect.stringMatching(/TURNLOG_LOG_URL .*ECONNREFUSED/)] });
    expect(refusal.lines[0]).not.toContain('s3cret');
  });
});
