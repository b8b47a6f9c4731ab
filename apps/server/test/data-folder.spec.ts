import { copyFile, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'libsql';
import { NO_WORKER, note, useServer } from './support/api.js';
import { expectIntactChain } from './support/chain.js';
import { failedStart } from './support/server.js';
import { sqlite } from './support/stores.js';

async function expectRefusedStart(dataDir: string, cause: RegExp) {
  const refusal = await failedStart(dataDir);
  expect(refusal).toEqual({ status: 1, lines: [expect.stringMatching(cause)] });
  expect(refusal.lines[0]).toContain(dataDir);
}

describe('the data folder of the embedded store', () => {
  const api = useServer(sqlite, NO_WORKER);
  const inData = (...names: string[]) => join(api.server.dataDir, ...names);

  let scratch: string;
  beforeEach(async () => {
    scratch = await mkdtemp(join(tmpdir(), 'turnlog-'));
  });
  afterEach(() => rm(scratch, { recursive: true }));

  it('holds the key and the password in clear only in their own files', async () => {
    await api.startSession('a message to look for');
    const entries = await readdir(api.server.dataDir, { recursive: true, withFileTypes: true });
    const filesHolding = async (text: string) => {
      const names = [];
      for (const entry of entries.filter((each) => each.isFile()))
        if ((await readFile(join(entry.parentPath, entry.name))).includes(text)) names.push(entry.name);
      return names;
    };

    expect(await filesHolding('a message to look for')).toContainEqual(expect.stringMatching(/^log\.db/));
    for (const name of ['owner.key', 'owner.password'])
      expect(await filesHolding((await readFile(inData(name), 'utf8')).trim())).toEqual([name]);
  });

  it('is refused to a second server, and the first goes on', async () => {
    const session = await api.openSession();
    await expectRefusedStart(api.server.dataDir, /another .*server/i);
    expect((await api.append(session, note())).seq).toBe(2);
  });

  it('gets no owner with a short secret, and starts with one once it has its owner', async () => {
    const short = { TURNLOG_OWNER_KEY: '1234567', TURNLOG_OWNER_PASSWORD: '1234567' };
    const refusalOf = (source: string) => ({
      status: 2,
      lines: [`turnlog: ${source} must be 8 to 1024 characters long.`],
    });
    for (const [name, secret] of Object.entries(short))
      expect(await failedStart(scratch, { [name]: secret })).toEqual(refusalOf(name));
    const file = join(scratch, 'owner.password');
    await writeFile(file, '1234567\n');
    expect(await failedStart(scratch)).toEqual(refusalOf(`The secret in ${file}`));

    const { key } = api.server;
    await api.server.restart('SIGTERM', { ...NO_WORKER, env: short });
    api.server.key = key;
    await api.openSession();
    await api.server.restart('SIGTERM', NO_WORKER);
  });

  it('is refused untouched when its log has a newer format', async () => {
    const [draft, path] = [join(scratch, 'draft.db'), join(scratch, 'log.db')];
    await api.server.stop();
    await copyFile(inData('log.db'), draft);
    await api.server.start();
    const db = new Database(draft);
    db.exec('UPDATE log SET format_version = 999; PRAGMA wal_checkpoint(TRUNCATE)');
    db.close();
    await copyFile(draft, path);

    await expectRefusedStart(scratch, /format version 999/);
    expect((await readFile(path)).equals(await readFile(draft))).toBe(true);
    expect(await readdir(scratch)).not.toContain('owner.key');
  });

  it('is refused when a file has the place of its read models', async () => {
    await writeFile(join(scratch, 'read-models'), '');
    await expectRefusedStart(scratch, /data folder cannot be used.*read-models/);
  });

  it('is refused untouched when its log is some other file', async () => {
    const text = 'These are the notes of somebody.\n'.repeat(100);
    await writeFile(join(scratch, 'log.db'), text);
    await expectRefusedStart(scratch, /log\.db/);
    expect(await readFile(join(scratch, 'log.db'), 'utf8')).toBe(text);
  });

  it('drops read models that are ahead of a log put back from a copy', async () => {
    const session = await api.startSession('before the copy');
    const copied = await api.overview();
    await api.server.stop();
    await copyFile(inData('log.db'), join(scratch, 'log.db'));
    await api.server.start();
    await api.patch(session.v1, { title: 'after the copy' });
    await api.startSession('after the copy');
    expect(await api.overview()).not.toEqual(copied);

    await api.server.stop();
    await copyFile(join(scratch, 'log.db'), inData('log.db'));
    await api.server.start();
    expect(await api.overview()).toEqual(copied);
    await api.append(session, note());
    expectIntactChain(await api.lines(session));
  });

  it('rebuilds read models that are damaged', async () => {
    await api.startSession();
    const before = await api.overview();
    await api.server.stop();
    for (const name of await readdir(inData('read-models')))
      await writeFile(inData('read-models', name), 'x'.repeat(5000));
    await api.server.start();
    expect(await api.overview()).toEqual(before);
  });
});
