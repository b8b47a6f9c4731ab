import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Server } from '../server.mjs';
import { median, timed } from '../statistics.mjs';
import { writeLongHistory } from './long-history.mjs';

const COMMAND_SAMPLES = 5;
const SERVER_SAMPLES = 2;
const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));

/** For each, its arguments and a text that it must print. */
const COMMANDS = {
  '--version': () => [['--version'], version],
  sessions: ({ newest }) => [['sessions'], newest.id],
  replay: ({ oldest }) => [['replay', oldest.id, '--json'], `"seq":${oldest.eventCount},`],
  'audit verify': ({ file }) => [['audit', 'verify', file], 'events'],
};
const SERVER_STARTS = {
  first: 'the server, first start',
  empty: 'the server on an empty log',
  large: 'the server on the large log',
  listing: 'the server on the large log, until it has listed sessions',
};

const figureOf = (name) => `${name}, ms`;

async function timeCommands(server, sessions) {
  const given = { oldest: sessions[0], newest: sessions.at(-1), file: join(server.dataDir, 'one.ndjson') };
  await server.runCommand(['audit', 'export', '--session', given.oldest.id, '--out', given.file]);
  const figures = {};
  for (const [name, command] of Object.entries(COMMANDS)) {
    const [args, expected] = command(given);
    const times = [];
    while (times.length < COMMAND_SAMPLES) {
      const { result, ms } = await timed(() => server.runCommand(args));
      assert.ok(result.stdout.includes(expected), `${name} did not print ${expected}:\n${result.stdout}`);
      times.push(ms);
    }
    figures[figureOf(name)] = median(times);
  }
  rmSync(given.file);
  return figures;
}

async function timeRestarts(server, newestIds) {
  const [listening, listing] = [[], []];
  while (listening.length < SERVER_SAMPLES) {
    await server.stop();
    listing.push((await timed(() => server.start())).ms);
    listening.push(server.startMs);
    const { items } = await server.api.call(server.connection, 'GET', '/v1/sessions?limit=1', 200);
    assert.deepEqual(
      items.map(({ id }) => id),
      newestIds,
    );
  }
  return { listening: median(listening), listing: median(listing) };
}

async function measure(server, { fixture: { sessions } }) {
  const commands = await timeCommands(server, sessions);
  const large = await timeRestarts(server, [sessions.at(-1).id]);

  const emptyServer = await Server.create(server.system);
  await emptyServer.start();
  const firstMs = emptyServer.startMs;
  const empty = await timeRestarts(emptyServer, []);
  await emptyServer.stop();
  await emptyServer.destroy();
  return {
    ...commands,
    [figureOf(SERVER_STARTS.first)]: firstMs,
    [figureOf(SERVER_STARTS.empty)]: empty.listening,
    [figureOf(SERVER_STARTS.large)]: large.listening,
    [figureOf(SERVER_STARTS.listing)]: large.listing,
  };
}

const targets = [
  ...Object.keys(COMMANDS).map((name) => ({ figure: figureOf(name), under: 300 })),
  ...Object.values(SERVER_STARTS).map((name) => ({ figure: figureOf(name), under: 2000 })),
];

export const starts = {
  id: 'W12',
  title:
    'short client commands from start to exit, and the start of the server on an empty log and on that of W6t',
  runsOn: ({ command }) => command !== undefined,
  prepare: writeLongHistory,
  measure,
  targets: { sqlite: targets, postgres: targets },
};
