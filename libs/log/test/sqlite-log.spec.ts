import { copyFile, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'libsql';
import { FORMAT_VERSION } from '../src/format.js';
import { LogUnavailable, SqliteLog, START, UnusableLog } from '../src/index.js';
import { describeEventLogContract } from './event-log-contract.js';
import { Writer } from './writer.js';

const newFolder = () => mkdtemp(join(tmpdir(), 'turnlog-log-'));
const everything = { afterSeq: 0, maxBytes: 2 ** 20 };

describeEventLogContract(
  'SqliteLog',
  async () => {
    const folder = await newFolder();
    return {
      open: () => SqliteLog.open(join(folder, 'log.db')),
      destroy: () => rm(folder, { recursive: true }),
    };
  },
  { isShared: false },
);

describe('the SQLite file', () => {
  let folder: string;
  let path: string;
  const opened: SqliteLog[] = [];

  beforeEach(async () => {
    folder = await newFolder();
    path = join(folder, 'log.db');
  });

  afterEach(async () => {
    for (const log of opened.splice(0)) await log.close();
    await rm(folder, { recursive: true });
  });

  async function open(file = path) {
    const log = await SqliteLog.open(file);
    opened.push(log);
    return log;
  }

  function runSql(sql: string) {
    const db = new Database(path);
    db.exec(sql);
    db.close();
  }

  async function expectRefusedUntouched(message: string) {
    const before = await readFile(path);
    const opening = open();
    await expect(opening).rejects.toThrow(UnusableLog);
    await expect(opening).rejects.toThrow(`${path} ${message}`);
    expect((await readFile(path)).equals(before)).toBe(true);
  }

  it('starts empty, with an id of its own', async () => {
    const log = await open();
    expect(await log.end()).toBe(START);
    expect(await log.readAll(START, 1000)).toEqual({ chunks: [], position: START, isEnd: true });
    expect((await open(join(folder, 'other.db'))).id).not.toBe(log.id);
  });

  it('holds the whole log by itself once closed', async () => {
    const log = await open();
    const chunk = new Writer('a').next(3);
    await log.append(chunk);
    await log.close();

    await copyFile(path, join(folder, 'copy.db'));
    expect(await (await open(join(folder, 'copy.db'))).read('a', everything)).toEqual(chunk);
  });

  it('is refused when a newer build wrote it', async () => {
    await (await open()).close();
    runSql('UPDATE log SET format_version = format_version + 1; PRAGMA wal_checkpoint(TRUNCATE)');
    await expectRefusedUntouched(`has format version ${FORMAT_VERSION + 1}`);
  });

  it.each([
    ['other tables', 'CREATE TABLE notes (text)', 'is a SQLite database, but not a Turnlog log'],
    ['its own table named log', 'CREATE TABLE log (text)', 'cannot be opened as an event log'],
  ])('is refused when it is a database with %s', async (_, sql, message) => {
    runSql(sql);
    await expectRefusedUntouched(message);
  });

  it('is refused when it is no database', async () => {
    await writeFile(path, 'Not a database. '.repeat(100));
    await expectRefusedUntouched('cannot be opened as an event log');
  });

  it('is named when its folder is missing', async () => {
    const missing = join(folder, 'missing', 'log.db');
    await expect(open(missing)).rejects.toThrow(`${missing} cannot be opened as an event log`);
  });

  it('keeps nothing of a group that fails halfway, and takes the same appends afterwards', async () => {
    const log = await open();
    const chunks = [new Writer('a').next(2), new Writer('b').next()];
    runSql(`CREATE TRIGGER fault BEFORE INSERT ON appends WHEN new.stream = 'b'
            BEGIN SELECT raise(ABORT, 'no room'); END`);

    const outcomes = await Promise.allSettled(chunks.map((chunk) => log.append(chunk)));
    expect(outcomes).toMatchObject(Array(2).fill({ reason: expect.any(LogUnavailable) }));
    expect(await log.end()).toBe(START);

    runSql('DROP TRIGGER fault');
    await Promise.all(chunks.map((chunk) => log.append(chunk)));
    expect((await log.readAll(START, 2 ** 20)).chunks).toEqual(chunks);
  });

  it('acknowledges nothing when the commit itself fails, and recovers', async () => {
    const log = await open();
    const chunk = new Writer('a').next();
    // A deferred foreign key is checked only by COMMIT.
    runSql(`CREATE TABLE parent (id INTEGER PRIMARY KEY);
            CREATE TABLE child (id REFERENCES parent DEFERRABLE INITIALLY DEFERRED);
            CREATE TRIGGER fault AFTER INSERT ON appends BEGIN INSERT INTO child VALUES (1); END`);

    await expect(log.append(chunk)).rejects.toThrow(LogUnavailable);
    expect(await log.read('a', everything)).toBeNull();

    runSql('DROP TRIGGER fault');
    await log.append(chunk);
    expect(await log.read('a', everything)).toEqual(chunk);
  });

  it("lets the process run on while an append waits for another program's write lock", async () => {
    const log = await open();
    const chunk = new Writer('a').next();
    const other = new Database(path);
    other.exec('BEGIN IMMEDIATE');
    // Only this process can end the wait, which it could not if the wait held its thread.
    await Promise.all([log.append(chunk), sleep(50).then(() => other.exec('ROLLBACK'))]);
    other.close();
    expect(await log.read('a', everything)).toEqual(chunk);
  });

  it('is unavailable while another program holds its write lock, and recovers', async () => {
    const log = await open();
    const chunk = new Writer('a').next();
    const other = new Database(path);
    other.exec('BEGIN IMMEDIATE');
    await expect(log.append(chunk)).rejects.toThrow(LogUnavailable);

    other.exec('ROLLBACK');
    other.close();
    await log.append(chunk);
    expect(await log.read('a', everything)).toEqual(chunk);
  });
});
