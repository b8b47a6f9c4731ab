import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster } from '../../../libs/log/test/postgres/cluster.js';
import { describeWithPostgres } from '../../../libs/log/test/postgres/databases.js';
import { expectRefusal, note, range } from './support/api.js';
import { expectIntactChain } from './support/chain.js';
import { useNodes } from './support/nodes.js';
import { until } from './support/server.js';
import { dropGenerations } from './support/stores.js';

describeWithPostgres('two nodes on a PostgreSQL server that fails', () => {
  let cluster: Cluster;
  beforeAll(async () => {
    cluster = await Cluster.create();
  });
  const nodes = useNodes({
    name: 'PostgreSQL',
    install: async () => ({
      env: { TURNLOG_LOG_URL: cluster.url },
      dropReadModels: () => dropGenerations(cluster.url),
      destroy: async () => {},
    }),
  });
  const [a, b] = nodes;
  afterAll(() => cluster.destroy());

  const isReady = async ({ server }) => (await fetch(`${server.url}/readyz`)).ok;

  /** As behind a load balancer: each attempt goes to the next node, until one gives an answer that is final. */
  async function anyNode<T>(attempt: (node) => Promise<T | undefined>, first = 0) {
    for (let turn = first; ; turn++) {
      const result = await attempt(nodes[turn % 2]).catch(() => undefined);
      if (result !== undefined) return result;
      await sleep(25);
    }
  }

  it('lose and repeat nothing when a node is killed and PostgreSQL then crashes', async () => {
    const sessions = [await a.openSession(), await b.openSession(), await a.openSession()];
    const acknowledged = sessions.map(() => [] as string[]);
    const statuses = new Set<number>();
    let isWriting = true;

    const write = async (writer: number) => {
      const index = writer % sessions.length;
      for (let n = 0; isWriting; n++) {
        const key = { 'idempotency-key': `${writer}.${n}` };
        const send = async (node) => {
          const { status, text } = await node.post(
            `${sessions[index].lifecycle}/events`,
            note({ writer, n }),
            key,
          );
          statuses.add(status);
          return status === 201 ? text : undefined;
        };
        acknowledged[index].push(await anyNode(send, n));
      }
    };

    const follow = async (session, first: number) => {
      const seen: string[] = [];
      const resume = async (node) => {
        const stream = await node.stream(`${session.v1}/events`, { 'last-event-id': String(seen.length) });
        while (!seen.at(-1)?.includes('"type":"session.closed')) seen.push((await stream.take(1))[0].data);
        return seen;
      };
      return anyNode(resume, first);
    };

    const moreWrites = () => {
      const target = acknowledged.flat().length + 200;
      return until(() => acknowledged.flat().length >= target);
    };

    const followers = sessions.map(follow);
    const writers = range(1, 12).map(write);
    await moreWrites();
    await a.server.stop('SIGKILL');
    await moreWrites();
    await a.server.start();
    await moreWrites();
    await cluster.stop('immediate');
    await until(() => statuses.has(503));
    await cluster.start();
    await moreWrites();
    isWriting = false;
    await Promise.all(writers);

    expect([...statuses].sort()).toEqual([201, 503]);
    for (const node of nodes) await until(() => isReady(node));
    for (const [index, session] of sessions.entries()) {
      await a.transition(session, 'closed_abnormally');
      const lines = await b.lines(session);
      expectIntactChain(lines);
      expect(lines.slice(1, -1).sort()).toEqual(acknowledged[index].sort());
      expect(await followers[index]).toEqual(lines);
    }

    const survived = await b.overview();
    expect(survived.sessions.map(({ next_seq }) => next_seq).reverse()).toEqual(
      acknowledged.map(({ length }) => length + 3),
    );
    await b.server.stop();
    await a.rebuild();
    await b.server.start();
    expect(await b.overview()).toEqual(survived);
  }, 120_000);

  it('answer 503 while it is down, and recover with no restart', async () => {
    const session = await a.openSession();
    await cluster.stop('fast');
    const answers = await Promise.all([
      a.post(`${session.lifecycle}/events`, note()),
      b.post('/v1/sessions', { message: 'hello' }),
      a.get(session.v1),
      b.get(`${session.v1}/events`, { accept: 'text/event-stream' }),
      b.get('/v1/sessions'),
    ]);
    for (const answer of answers) {
      expectRefusal(answer, 503, 'STORE_UNAVAILABLE');
      expect(answer.headers.get('retry-after')).toBe('1');
      expect(answer.text).not.toContain(String(cluster.port));
    }
    await until(() => a.server.output.includes('A store is unavailable'));
    await until(async () => (await a.get('/metrics')).status === 503);
    expect(await a.get('/readyz')).toMatchObject({ status: 503, body: { log: 'down', database: 'down' } });
    expect((await a.get('/healthz')).status).toBe(200);

    await cluster.start();
    for (const node of nodes) await until(() => isReady(node));
    expect(await b.untilTurn(await a.startSession(), '1', 'completed')).toMatchObject({ message: 'hello' });
  });
});
