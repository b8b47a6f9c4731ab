import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Chunk, LogUnavailable, PostgresLog, START } from '../src/index.js';
import { watching } from './contract/sharing.js';
import { entriesOf } from './contract/subject.js';
import { Cluster } from './postgres/cluster.js';
import { describeWithPostgres, query } from './postgres/databases.js';
import { allOf, everything, until } from './postgres/fixture.js';
import { Writer } from './writer.js';

describeWithPostgres('the log on a PostgreSQL server that restarts', () => {
  let cluster: Cluster;
  let logs: PostgresLog[];

  beforeEach(async () => {
    cluster = await Cluster.create();
    // With these, a crash would lose recent commits if the log did not insist on a sync.
    await query(cluster.url, 'ALTER DATABASE postgres SET synchronous_commit = off');
    await query(cluster.url, "ALTER SYSTEM SET wal_writer_delay = '10s'");
    await query(cluster.url, 'SELECT pg_reload_conf()');
    logs = [await PostgresLog.open(cluster.url), await PostgresLog.open(cluster.url)];
  });

  afterEach(async () => {
    for (const log of logs) await log.close();
    cluster.destroy();
  });

  it.each([
    ['a clean stop', 'fast'],
    ['a crash', 'immediate'],
  ])('loses and repeats nothing over %s under load, and recovers by itself', async (_, mode) => {
    const { heardOf } = await watching(logs[0]);
    const acknowledged = new Map<bigint, Chunk>();
    const writeUntilRefused = async (_unused, index: number) => {
      for (const writer = new Writer(`stream-${index}`); ;) {
        const chunk = writer.next(1 + index);
        try {
          acknowledged.set(await logs[index % 2].append(chunk), chunk);
        } catch (error) {
          if (!(error instanceof LogUnavailable)) throw error;
          return chunk;
        }
      }
    };
    const writing = Promise.all(Array.from({ length: 6 }, writeUntilRefused));
    await until(() => acknowledged.size > 50);
    await cluster.stop(mode);
    const inDoubt = await writing;
    const reads = [logs[0].end(), logs[0].readAll(START, 1000), logs[0].read('stream-0', everything)];
    expect(await Promise.allSettled(reads)).toMatchObject(
      Array(3).fill({ reason: expect.any(LogUnavailable) }),
    );

    await cluster.start();
    for (const chunk of inDoubt) acknowledged.set(await logs[1].append(chunk), chunk);
    const inOrder = [...acknowledged].sort(([a], [b]) => Number(a - b)).map(([, chunk]) => chunk);
    expect(entriesOf(await allOf(logs[0]))).toEqual(entriesOf(inOrder));
    expect(await heardOf(inDoubt[1])).toBe(inDoubt[1].lastSeq);
  });

  it('neither opens nor goes on when the server comes back as a standby, until it is promoted', async () => {
    await logs[0].append(new Writer('a').next());
    await cluster.stop('fast');
    await writeFile(join(cluster.folder, 'data', 'standby.signal'), '');
    await cluster.start();
    await expect(PostgresLog.open(cluster.url)).rejects.toThrow('it is read-only, as a standby is');
    await expect(logs[0].end()).rejects.toThrow(LogUnavailable);

    await cluster.tool('pg_ctl', 'promote', '--wait');
    expect(await logs[0].append(new Writer('b').next())).toBe(2n);
  });

  it('says that a password is wrong or missing, without showing it', async () => {
    await query(cluster.url, "ALTER ROLE turnlog PASSWORD 'right'");
    await cluster.stop('fast');
    await writeFile(join(cluster.folder, 'data', 'pg_hba.conf'), 'host all all 127.0.0.1/32 scram-sha-256');
    await cluster.start();

    const refusal = `${cluster.url} cannot be opened as an event log: `;
    await expect(PostgresLog.open(cluster.url.replace('@', ':wrong@'))).rejects.toMatchObject({
      message: `${refusal}password authentication failed for user "turnlog"`,
    });
    await expect(PostgresLog.open(cluster.url)).rejects.toMatchObject({
      message: `${refusal}the server asks for a password, and the URL has none`,
    });
  });
});
