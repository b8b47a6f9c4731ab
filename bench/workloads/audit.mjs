import assert from 'node:assert/strict';
import { createReadStream } from 'node:fs';
import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { timed } from '../statistics.mjs';
import { memoryTargetFor } from '../targets.mjs';
import { eventCountOf, writeLongHistory } from './long-history.mjs';

const COMMANDS = ['export', 'verify'];

const rateOf = (command) => `${command}, events/s`;
const memoryOf = (command) => `peak memory of ${command}, MB`;

/** `verify` vouches for the chains. This shows that the file has every event that was written. */
async function checkExport(file, sessions) {
  const counts = new Map();
  for await (const line of createInterface({ input: createReadStream(file) })) {
    const id = /^\{"id":"\w+","sessionId":"(\w+)"/.exec(line)?.[1];
    counts.set(id, (counts.get(id) ?? 0) + 1);
  }
  for (const { id, eventCount } of sessions)
    assert.equal(counts.get(id), eventCount, `The export lacks events of session ${id}.`);
}

async function measure(server, { fixture: { sessions } }) {
  const file = join(server.dataDir, 'export.ndjson');
  const args = { export: ['--out', file], verify: [file] };
  const events = eventCountOf(sessions);
  const figures = {};
  for (const command of COMMANDS) {
    const { result, ms } = await timed(() =>
      server.runCommand(['audit', command, ...args[command]], { tellsMemory: true }),
    );
    figures[rateOf(command)] = (events * 1000) / ms;
    figures[memoryOf(command)] = result.peakMegabytes;
  }
  await checkExport(file, sessions);
  const { size } = await stat(file);
  await rm(file);
  return { ...figures, events, 'the export, MB': size / 1e6 };
}

const targets = COMMANDS.flatMap((command) => [
  { figure: rateOf(command), atLeast: 150_000 },
  memoryTargetFor(memoryOf(command)),
]);

export const exportAndVerify = {
  id: 'W6a',
  title: '`audit export` of the log of W6t and `audit verify` of that file, each from its start to its exit',
  runsOn: ({ command }) => command !== undefined,
  prepare: writeLongHistory,
  measure,
  targets: { sqlite: targets, postgres: targets },
};
