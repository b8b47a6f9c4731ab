import { hash } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { DiskBlobs } from '@turnlog/blobs';
import { SqliteLog } from '@turnlog/log';
import { openSqliteGenerations, ReadModels } from '@turnlog/projections';
import { sessionWriter } from '../../projections/test/session-writer.js';
import { CheckpointStore, filesOf } from '../src/files/checkpoint-store.js';
import { Pruner } from '../src/files/pruner.js';
import { SessionCache } from '../src/sessions/session-cache.js';

const lease = { epoch: 1, holder: 'me' };
let folder, log, readModels, blobs, checkpoints, writer, turn;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'turnlog-'));
  log = await SqliteLog.open(join(folder, 'log.db'));
  readModels = await ReadModels.open(log, await openSqliteGenerations(join(folder, 'read-models')));
  blobs = new DiskBlobs(join(folder, 'blobs'));
  checkpoints = new CheckpointStore(blobs);
  writer = sessionWriter(log, 'A', (position) => readModels.notice(position));
  turn = 0;
  await writer.create();
  await writer.send({ type: 'claim', workerId: 'w' });
});

afterEach(async () => {
  await readModels.close();
  await log.close();
  await rm(folder, { recursive: true });
});

const newPruner = () =>
  new Pruner(readModels, new SessionCache(log, readModels, { publish() {} } as any), checkpoints, blobs);

async function put(text: string, kind = 'files') {
  await blobs.put(
    { sessionId: 'A', kind },
    hash('sha256', text),
    text.length,
    Readable.from([Buffer.from(text)]),
  );
  return hash('sha256', text);
}

/** Each turn has an output of its own, and a file that only the first uploads. */
async function runTurns(count: number) {
  for (const last = turn + count; turn < last;) {
    const turnId = String(++turn);
    await writer.send({ type: 'startTurn', lease, turnId });
    const entries = [
      { path: 'workspace/kept', bytes: 4, blobs: [turn === 1 ? await put('kept') : hash('sha256', 'kept')] },
      { path: 'workspace/out/result', bytes: 1, blobs: [await put(turnId)] },
    ];
    const manifest = await put(entries.map((each) => JSON.stringify({ type: 'file', ...each })).join('\n'));
    const files = await checkpoints.admit((await readModels.fold('A')).session, manifest);
    await writer.send({ type: 'endTurn', lease, turnId, status: 'completed', reason: null, ...files });
    await writer.send({ type: 'sendMessage', message: 'more' });
  }
}

async function stored(...texts: string[]) {
  const found = await Promise.all(texts.map((text) => blobs.describe(filesOf('A'), hash('sha256', text))));
  return texts.filter((_, index) => found[index]);
}

it('keeps the last three checkpoints, what events name, and an upload under way', async () => {
  await put('1', 'events');
  await runTurns(5);
  const pruner = newPruner();
  await pruner.pass();
  expect(await stored('1', '2')).toEqual(['1', '2']);

  // Past the file system's clock tick.
  await sleep(50);
  await put('uploading');
  await pruner.pass();
  expect(await stored('kept', '1', '2', '3', '4', '5', 'uploading')).toEqual([
    'kept',
    '3',
    '4',
    '5',
    'uploading',
  ]);
  expect(await blobs.describe({ sessionId: 'A', kind: 'events' }, hash('sha256', '1'))).not.toBeNull();
  const left = [];
  for await (const blob of blobs.list(filesOf('A'))) left.push(blob);
  // Each kept checkpoint also has a manifest and a list of outputs.
  expect(left).toHaveLength(5 + 3 * 2);
});

it('gives a checkpoint a whole pass of grace, also in a session that never rests', async () => {
  const pruner = newPruner();
  await runTurns(4);
  await pruner.pass();
  await runTurns(4);
  await pruner.pass();
  expect(await stored('kept', '1', '2', '4', '8')).toEqual(['kept', '2', '4', '8']);
  await pruner.pass();
  expect(await stored('kept', '2', '4', '5', '6', '8')).toEqual(['kept', '6', '8']);
});
