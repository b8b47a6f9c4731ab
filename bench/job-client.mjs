// Asks for long jobs from a thread of its own, so that reading their answers delays no timed request.
import assert from 'node:assert/strict';
import { parentPort, workerData } from 'node:worker_threads';
import { Connection } from './connection.mjs';
import { parseLines } from './events.mjs';
import { repeatFor, timed } from './statistics.mjs';
import { turnlog } from './systems/turnlog.mjs';

const { url, dataDir, leastEvents, longSession, logins } = workerData;
const api = turnlog.api(dataDir);

async function countLines(connection, path) {
  const headers = { ...api.headers, accept: 'application/x-ndjson' };
  let count = 0;
  await connection.send({ method: 'GET', path, headers }, 200, (part) => {
    for (let at = -1; (at = part.indexOf(10, at + 1)) >= 0;) count++;
  });
  return count;
}

function wholeLog(eventCount) {
  assert.ok(eventCount >= leastEvents, `The job saw ${eventCount} of at least ${leastEvents} events.`);
  return eventCount;
}

/** Each runs once, and gives how much it did. */
const jobs = {
  export: async (connection) => wholeLog(await countLines(connection, '/v1/audit/export')),
  async rebuild(connection) {
    await api.rebuild(connection);
    const { generations } = await api.call(connection, 'GET', '/v1/projections', 200);
    return wholeLog(generations.find(({ role }) => role === 'live').event_count);
  },
  async check(connection) {
    const request = { method: 'POST', path: '/v1/audit/check', headers: api.headers, body: '{}' };
    const result = parseLines(await connection.send(request, 200)).at(-1);
    assert.equal(result.difference_count, 0, JSON.stringify(result));
    return wholeLog(result.event_count);
  },
  async replay(connection) {
    const count = await countLines(connection, `/v1/sessions/${longSession.id}/events`);
    assert.equal(count, longSession.createdCount + longSession.eventCount);
    return count;
  },
  async login(connection, client) {
    assert.ok((await api.call(connection, 'POST', '/v1/auth/login', 200, logins[client])).token);
    return 1;
  },
};

parentPort.on('message', async ({ job, clients, seconds }) => {
  const connections = Array.from({ length: clients }, () => new Connection(url));
  let done = 0;
  const { ms } = await timed(() =>
    repeatFor(seconds, [...connections.keys()], async (client) => {
      const count = await jobs[job](connections[client], client);
      done += count;
    }),
  );
  await Promise.all(connections.map((connection) => connection.close()));
  parentPort.postMessage((done * 1000) / ms);
});
parentPort.postMessage('ready');
