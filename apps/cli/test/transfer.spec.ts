import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Chunk, eventsOf, MAX_APPEND_BYTES, readCut, TRANSFERS_STREAM } from '@turnlog/log';
import Database from 'libsql';
import { createEsdbLog } from '../../../libs/log/test/esdb/logs.js';
import { createDatabase, describeWithPostgres, query } from '../../../libs/log/test/postgres/databases.js';
import { textPayload, Writer } from '../../../libs/log/test/writer.js';
import { openLogToFill, openLogToRead } from '../../server/src/start/open-log.js';
import { Api, note, range } from '../../server/test/support/api.js';
import { failedStart, newDataDir, TestServer, until } from '../../server/test/support/server.js';
import { sqlite } from '../../server/test/support/stores.js';
import { addUser, logIn } from '../../server/test/support/team.js';
import { startCli } from './run.js';

let root: string;
const at = (...names: string[]) => join(root, ...names);
const cleanUps: (() => Promise<unknown>)[] = [];

beforeAll(async () => {
  root = await newDataDir();
});
afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
  await rm(root, { recursive: true });
});

const run = (args: string[], env = {}) => startCli(args, { TURNLOG_DATA: at('unused'), ...env }).done;

async function succeeds(args: string[], env = {}) {
  const { code, stdout, stderr } = await run(args, env);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout;
}

async function refused(args: string[], cause: string, env = {}, wantedCode = 1) {
  const { code, stdout, stderr } = await run(args, env);
  expect({ code, stdout, lines: stderr.trim().split('\n') }).toEqual({
    code: wantedCode,
    stdout: '',
    lines: [expect.stringContaining(cause)],
  });
  return stderr;
}

const placeOf = (where: string) =>
  where.includes('://') ? { dataDir: '', logUrl: where } : { dataDir: where, logUrl: undefined };

async function store(folder: string, chunks: Chunk[]) {
  await mkdir(folder, { recursive: true });
  const log = await openLogToFill(placeOf(folder));
  await Promise.all(chunks.map((chunk) => log.append(chunk)));
  await log.close();
  return folder;
}

/** In commit order, the store's own marks included. */
async function allChunks(where: string) {
  const log = (await openLogToRead(placeOf(where)))!;
  const chunks: Chunk[] = [];
  for await (const page of readCut(log, await log.end())) chunks.push(...page.chunks);
  await log.close();
  return chunks;
}

async function contents(where: string) {
  const chunks = (await allChunks(where)).filter(({ stream }) => stream !== TRANSFERS_STREAM);
  return chunks.flatMap((chunk) => eventsOf(chunk).map(({ line }) => `${chunk.stream} ${line}`));
}

async function expectSameLog(copy: string, original: string) {
  const [found, expected] = [await contents(copy), await contents(original)];
  expect(found.length).toBe(expected.length);
  expect(found.findIndex((line, index) => line !== expected[index])).toBe(-1);
}

function alter(folder: string, sql: string) {
  const db = new Database(join(folder, 'log.db'));
  db.exec(`${sql}; PRAGMA wal_checkpoint(TRUNCATE)`);
  db.close();
}

async function serverOn(dataDir: string, key = '', env = {}) {
  const api = new Api();
  api.server = new TestServer(dataDir, await sqlite.install(dataDir), { args: ['--no-worker'], env });
  api.server.key = key;
  cleanUps.push(() => api.server.stop('SIGKILL'));
  await api.server.start();
  return api;
}

describe('a backup of a live server', () => {
  let api: Api;
  let quiet: Awaited<ReturnType<Api['openSession']>>;
  let busy: typeof quiet;
  let email: string;
  let linesBefore: number;
  let printed: string;

  beforeAll(async () => {
    api = await serverOn(at('live'));
    quiet = await api.startSession('héllo \u{1f600}');
    busy = await api.openSession();
    ({ email } = await addUser(api));
    const write = () => api.append(busy, Array(10).fill(note({ text: 'x'.repeat(200) })));
    await write();
    linesBefore = (await api.lines(busy)).length;

    let isDone = false;
    const backingUp = succeeds(['backup', at('live.tar'), '--data', at('live')]).finally(
      () => (isDone = true),
    );
    do await write();
    while (!isDone);
    printed = await backingUp;
    await write();
  });

  it('is a private tar, and says what it leaves out', async () => {
    expect((await stat(at('live.tar'))).mode & 0o777).toBe(0o600);
    expect(execFileSync('tar', ['-tf', at('live.tar')]).toString()).toMatch(
      /^turnlog-backup\.json\n(log\/\d{8}\.ndjson\n)+manifest\.json\n$/,
    );
    expect(printed).toMatch(/owner\.key.*turnlog owner reset/);
  });

  it('restores to the same events, sessions, keys and logins', async () => {
    await succeeds(['restore', at('live.tar'), '--data', at('restored')]);
    expect((await stat(at('restored', 'log.db'))).mode & 0o777).toBe(0o600);
    const restored = await serverOn(at('restored'), api.server.key);

    expect(await restored.read(quiet.v1)).toEqual(await api.read(quiet.v1));
    expect(await restored.lines(quiet)).toEqual(await api.lines(quiet));
    const lines = await restored.lines(busy);
    expect(lines.length).toBeGreaterThanOrEqual(linesBefore);
    expect(lines.length % 10).toBe(1);
    expect(lines).toEqual((await api.lines(busy)).slice(0, lines.length));
    expect((await restored.read('/v1/sessions')).items).toHaveLength(2);
    await logIn(restored, email);
    await restored.append(busy, note());
  });

  it('is not restored into a folder whose server runs', async () => {
    const before = await allChunks(at('live'));
    await refused(['restore', at('live.tar'), '--data', at('live')], 'Stop it first');
    expect(await allChunks(at('live'))).toEqual(before);
  });

  describeWithPostgres('restored into PostgreSQL', () => {
    it('is served there, and again after a move to another database', async () => {
      const [first, second] = [await createDatabase(), await createDatabase()];
      cleanUps.push(first.drop, second.drop);
      await succeeds(['restore', at('live.tar')], { TURNLOG_LOG_URL: first.url });
      const before = await serverOn(at('node'), api.server.key, { TURNLOG_LOG_URL: first.url });
      await succeeds(['copy-log', '--to', second.url], { TURNLOG_LOG_URL: first.url });
      await before.append(busy, note());
      const expected = await before.lines(busy);
      await before.server.stop();
      expect(await succeeds(['copy-log', '--to', second.url], { TURNLOG_LOG_URL: first.url })).toContain(
        'Newly written: 1.',
      );

      const after = await serverOn(at('node'), api.server.key, { TURNLOG_LOG_URL: second.url });
      expect(await after.lines(busy)).toEqual(expected);
      await logIn(after, email);
    });
  });
});

describeWithPostgres('copy-log between stores', () => {
  it('goes round SQLite, PostgreSQL and EventStoreDB with every byte unchanged', async () => {
    const [database, esdb] = [await createDatabase(), await createEsdbLog()];
    cleanUps.push(database.drop, esdb.destroy);
    const writers = ['workspace', 'credentials', 'databases', 'reservation-a', 'session-A', 'session-B'].map(
      (stream) => new Writer(stream),
    );
    const large = new Writer('session-C');
    const source = await store(at('round'), [
      ...range(1, 5).flatMap((size) => writers.map((writer) => writer.next(size))),
      writers[4]!.next(['{"n":1915883588174806058,"s":"\\ud800\\u0000 é"}']),
      // EventStoreDB gives these back as one chunk, which is too large for one append.
      ...range(1, 4).map(() => large.next([textPayload(510_000)])),
    ]);

    await succeeds(['copy-log', '--data', source, '--to', database.url]);
    await expectSameLog(database.url, source);
    await succeeds(['copy-log', '--to', esdb.url], { TURNLOG_LOG_URL: database.url });
    await succeeds(['copy-log', '--to', at('round-end')], { TURNLOG_LOG_URL: esdb.url });

    const sameLines =
      (await contents(at('round-end'))).sort().join() === (await contents(source)).sort().join();
    expect(sameLines).toBe(true);
    for (const { bytes } of await allChunks(at('round-end')))
      expect(bytes.length).toBeLessThan(MAX_APPEND_BYTES);
  });

  it('creates no source, and shows no password', async () => {
    const [database, esdb] = [await createDatabase(), await createEsdbLog()];
    cleanUps.push(database.drop, esdb.destroy);
    const secretUrl = Object.assign(new URL(database.url), { password: 'hunter2' }).href;
    const printed = [
      await refused(['backup', at('none.tar')], 'holds no log', { TURNLOG_LOG_URL: database.url }),
      await refused(['backup', at('none.tar')], 'holds no log', { TURNLOG_LOG_URL: esdb.url }),
      await refused(['backup', at('none.tar')], 'cannot be opened', { TURNLOG_LOG_URL: `${secretUrl}_none` }),
      await refused(['copy-log', '--to', secretUrl.replace('://', ':/')], '--to must start with', {}, 2),
    ];
    expect(printed.join()).not.toContain('hunter2');
    expect(await query(database.url, "SELECT FROM pg_namespace WHERE nspname = 'turnlog'")).toEqual([]);
    expect(await openLogToRead(placeOf(esdb.url))).toBeUndefined();
  });
});

describe('a copy that is stopped half way', () => {
  it('is neither served nor backed up, and the same command finishes it', async () => {
    const writers = range(1, 4).map((number) => new Writer(`session-${number}`));
    const round = () => writers.map((writer) => writer.next(Array(50).fill(textPayload(4000))));
    const source = await store(at('long'), range(1, 30).flatMap(round));
    const target = await store(at('half'), []);
    const command = ['copy-log', '--data', source, '--to', target];
    const watched = (await openLogToRead(placeOf(target)))!;
    const startedWriting = async () => {
      const before = await watched.end();
      const copying = startCli(command, {});
      await until(async () => (await watched.end()) > before + 3n);
      return copying;
    };

    const killed = await startedWriting();
    killed.child.kill('SIGKILL');
    await killed.done;
    expect(await failedStart(target)).toEqual({
      status: 1,
      lines: [expect.stringContaining('unfinished restore')],
    });
    await refused(['backup', at('half.tar'), '--data', target], 'unfinished restore');
    expect((await readdir(root)).filter((name) => name.startsWith('half.tar'))).toEqual([]);

    const resumed = await startedWriting();
    resumed.child.kill('SIGSTOP');
    await store(source, [writers[0]!.next(2)]).finally(() => resumed.child.kill('SIGCONT'));
    expect(await resumed.done).toMatchObject({ code: 0, stdout: expect.stringContaining('The source grew') });
    await watched.close();

    expect(await succeeds(command)).toMatch(/Newly written: 2\.\nTo move/);
    await expectSameLog(target, source);
  });
});

describe('refusals', () => {
  const writer = new Writer('session-A');
  const chunks = [
    writer.next(3),
    new Writer('workspace').next(),
    ...range(1, 3).map(() => writer.next([textPayload(300_000), textPayload(300_000)])),
  ];
  let backup: Buffer;

  beforeAll(async () => {
    await succeeds(['backup', at('good.tar'), '--data', await store(at('good'), chunks)]);
    backup = await readFile(at('good.tar'));
  });

  const replacing = (text: string, by: string) =>
    Buffer.from(backup.toString('latin1').replace(text, by), 'latin1');
  const without = (entry: string, next: string) =>
    Buffer.concat([backup.subarray(0, backup.indexOf(entry)), backup.subarray(backup.indexOf(next))]);

  it.each<[string, () => Buffer, string]>([
    ['is empty', () => Buffer.alloc(0), 'not a Turnlog backup'],
    ['is of another kind', () => Buffer.from('{"some":"json"}\n'.repeat(100)), 'not a Turnlog backup'],
    ['is cut within a part', () => backup.subarray(0, 900_000), 'cut off'],
    ['is cut between entries', () => backup.subarray(0, backup.indexOf('manifest.json')), 'cut off'],
    ['has an edited event', () => replacing('xxx', 'xyx'), 'the chain of session-A breaks at seq 4'],
    ['has a renamed stream', () => replacing('"workspace"', '"databases"'), 'manifest'],
    ['lacks a part', () => without('log/00000002', 'log/00000003'), 'where log/00000002.ndjson belongs'],
    ['lacks its last part', () => without('log/00000003', 'manifest.json'), 'manifest'],
    ['is of a newer version', () => replacing('"version":1', '"version":2'), 'Upgrade Turnlog'],
    ['holds a newer log', () => replacing('_version":1', '_version":9'), 'format version 9'],
  ])('restores nothing from a file that %s', async (_, bytes, cause) => {
    await writeFile(at('bad.tar'), bytes());
    await refused(['restore', at('bad.tar'), '--data', at('never')], cause);
    expect(existsSync(at('never', 'log.db'))).toBe(false);
  });

  it.each([
    ['another stream', () => [chunks[0]!, new Writer('session-B').next()], 'seq 1 of session-B'],
    ['another event', () => [chunks[0]!, writer.rival(3).next()], 'seq 4 of session-A'],
    ['later events', () => [...chunks, writer.rival().next()], 'seq 10 of session-A'],
  ])('writes nothing to a target that holds %s', async (name, held, cause) => {
    const target = await store(at(name), held());
    const before = await allChunks(target);
    await refused(['restore', at('good.tar'), '--data', target], cause);
    const after = await allChunks(target);
    expect(after.map(({ stream, lastSeq }) => [stream, lastSeq])).toEqual(
      before.map(({ stream, lastSeq }) => [stream, lastSeq]),
    );
  });

  it('overwrites no file, copies no log onto itself, and creates no source', async () => {
    await refused(['backup', at('good.tar'), '--data', at('good')], 'exists already');
    expect((await readFile(at('good.tar'))).equals(backup)).toBe(true);
    await refused(
      ['copy-log', '--data', at('good'), '--to', `${at('good')}/.`],
      'is the log that is to be copied',
    );
    await refused(['copy-log', '--data', at('nothing'), '--to', at('nowhere')], 'holds no log');
    expect([existsSync(at('nothing')), existsSync(at('nowhere'))]).toEqual([false, false]);
  });

  it('leaves a log in a newer format untouched, as source and as target', async () => {
    await mkdir(at('newer'));
    await copyFile(at('good', 'log.db'), at('newer', 'log.db'));
    alter(at('newer'), 'UPDATE log SET format_version = 9');
    const before = await readFile(at('newer', 'log.db'));
    await refused(['backup', at('newer.tar'), '--data', at('newer')], 'format version 9');
    await refused(['restore', at('good.tar'), '--data', at('newer')], 'format version 9');
    expect((await readFile(at('newer', 'log.db'))).equals(before)).toBe(true);
  });

  it('makes no backup of a log whose chain is broken', async () => {
    alter(await store(at('broken'), chunks), 'DELETE FROM appends WHERE first_seq = 6');
    await refused(['backup', at('broken.tar'), '--data', at('broken')], 'session-A goes from seq 5 to seq 8');
    expect((await readdir(root)).filter((name) => name.startsWith('broken.tar'))).toEqual([]);
  });
});
