import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { createEsdbLog } from '../../../libs/log/test/esdb/logs.js';
import { createDatabase, describeWithPostgres } from '../../../libs/log/test/postgres/databases.js';
import { Api, type SessionPaths } from '../../server/test/support/api.js';
import { expectFiles, LARGE_RESULT, reportOf, sha256, storeFiles } from '../../server/test/support/files.js';
import { HELD_STILL } from '../../server/test/support/manual-worker.js';
import { newDataDir, TestServer } from '../../server/test/support/server.js';
import { sqlite } from '../../server/test/support/stores.js';
import { startCli } from './run.js';

let root: string;
let key = '';
let session: SessionPaths;
let backedUp: object;
let backup: string;
const at = (...names: string[]) => join(root, ...names);
const cleanUps: (() => Promise<unknown>)[] = [];

const run = (args: string[], env = {}) => startCli(args, { TURNLOG_DATA: at('live'), ...env }).done;
const succeeding = (text: string) => ({ code: 0, stderr: '', stdout: expect.stringContaining(text) });
const failing = (text: string) => ({ code: 1, stdout: '', stderr: expect.stringContaining(text) });
const stored = (data: string, kind: string, content: string) =>
  at(data, 'blobs', session.id, kind, sha256(content));
const blobsIn = async (folder: string) => (await readdir(at(folder, session.id), { recursive: true })).sort();

async function serverOn(data: string, env = {}) {
  const api = new Api();
  api.server = new TestServer(at(data), await sqlite.install(at(data)), { ...HELD_STILL, env });
  api.server.key = key;
  cleanUps.push(() => api.server.stop('SIGKILL'));
  await api.server.start();
  return api;
}

beforeAll(async () => {
  root = await newDataDir();
  const api = await serverOn('live');
  key = api.server.key;
  session = await storeFiles(api);
  const payload = { blob: { sha256: sha256('never stored'), bytes: 1 } };
  await api.append(session, { type: 'tool_result', actor: { kind: 'agent', id: 'a' }, payload });
  // As pruning would.
  await rm(stored('live', 'files', reportOf(1)));

  backedUp = await run(['backup', at('live.tar')]);
  backup = await readFile(at('live.tar'), 'latin1');
});
afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
  await rm(root, { recursive: true });
});

it('restores outputs and large results, and fills in what an earlier restore lacks', async () => {
  // Three manifests, lists and reports, the empty file, and the result.
  expect(backedUp).toEqual(succeeding('Blobs in the backup: 11.'));
  expect(execFileSync('tar', ['-tf', at('live.tar')]).toString()).toContain(
    `\nblobs/${session.id}/events/${sha256(LARGE_RESULT)}\nmanifest.json\n`,
  );
  const restore = () => run(['restore', at('live.tar'), '--data', at('restored')]);
  expect(await restore()).toEqual(succeeding(': 11.'));
  await rm(stored('restored', 'files', reportOf(4)));
  expect(await restore()).toEqual(succeeding('Newly written: 0.'));
  await expectFiles(await serverOn('restored'), session);
});

/** Renames the entry of the large result. Its header's checksum still fits if the letters only change places. */
const renamed = (name: string) => backup.replace(`${session.id}/events`, name);

it.each<[string, () => string, string]>([
  ['has an edited blob', () => backup.replace('\n299999\n', '\n299990\n'), 'has another hash'],
  ['is cut within a blob', () => backup.slice(0, -1_000_000), 'cut off'],
  ['has a blob in a strange place', () => renamed(`events/${session.id}`), 'is not a blob'],
  [
    'lacks a blob',
    () =>
      backup.slice(0, backup.indexOf(`${session.id}/events`)) + backup.slice(backup.indexOf('manifest.json')),
    'its manifest lists',
  ],
])('restores nothing from a file that %s', async (_, content, cause) => {
  await writeFile(at('bad.tar'), content(), 'latin1');
  expect(await run(['restore', at('bad.tar'), '--data', at('never')])).toEqual(failing(cause));
  expect([existsSync(at('never', 'log.db')), existsSync(at('never', 'blobs'))]).toEqual([false, false]);
});

it('fails on a damaged or missing blob that the log names, unless told to go on', async () => {
  expect(await run(['copy-log', '--to', at('lossy')])).toEqual(succeeding(`${at('lossy', 'blobs')}: 11.`));
  const backUp = (...flags: string[]) => run(['backup', at('lossy.tar'), '--data', at('lossy'), ...flags]);

  await writeFile(stored('lossy', 'events', LARGE_RESULT), `${LARGE_RESULT}!`);
  expect(await backUp()).toEqual(failing(`${sha256(LARGE_RESULT)} of session ${session.id} is damaged`));
  await rm(stored('lossy', 'events', LARGE_RESULT));
  expect(await backUp()).toEqual(failing(`names blob ${sha256(LARGE_RESULT)}`));
  await rm(stored('lossy', 'files', reportOf(2)));
  expect(await run(['copy-log', '--data', at('lossy'), '--to', at('half')])).toEqual(
    failing(`names blob ${sha256(reportOf(2))}`),
  );
  expect((await readdir(root)).filter((name) => name.startsWith('lossy.tar'))).toEqual([]);
  expect(await backUp('--allow-missing-blobs')).toEqual(succeeding('missing: 2.'));
});

describeWithPostgres('copy-log', () => {
  it('takes blobs into PostgreSQL, where nodes share them, and out again', async () => {
    const [database, esdb] = [await createDatabase(), await createEsdbLog()];
    cleanUps.push(database.drop, esdb.destroy);
    const env = { TURNLOG_LOG_URL: database.url };
    expect(await run(['copy-log', '--to', database.url])).toEqual(succeeding(': 11.'));

    expect(await run(['copy-log', '--to', esdb.url], env)).toEqual(failing('--blobs-to'));
    const blobsTo = ['--blobs-to', pathToFileURL(at('shared')).href];
    expect(await run(['copy-log', '--to', esdb.url, ...blobsTo], env)).toEqual(succeeding(': 11.'));
    const copied = await blobsIn('shared');
    expect(await blobsIn('live/blobs')).toEqual(expect.arrayContaining(copied));
    expect(copied).toContain(`events/${sha256(LARGE_RESULT)}`);

    const [a, b] = await Promise.all([serverOn('a', env), serverOn('b', env)]);
    await expectFiles(a, session);
    await expectFiles(b, await storeFiles(a));
  });
});
