import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Turnlog } from '@turnlog/sdk';
import pg from 'pg';
import { describeWithPostgres } from '../../../libs/log/test/postgres/databases.js';
import { type Answer, expectRefusal, expectStatus, note, range, useServer } from './support/api.js';
import { idsOf } from './support/event-stream.js';
import { HELD_STILL, type HeldLease, ManualWorker } from './support/manual-worker.js';
import { OpenRequest, openSocket } from './support/raw-client.js';
import { until } from './support/server.js';
import { postgres, sqlite } from './support/stores.js';
import { Client, logInOwner, SCOPES } from './support/team.js';

const MIB = 1024 * 1024;
const MAX_CONNECTIONS = 400;
const STREAMS_OF_A_CALLER = 150;
const MAX_RESIDENT_BYTES = 600 * MIB;
const MEMORY = 'TURNLOG_MAX_IN_FLIGHT_MB';
const LARGE_NOTE = JSON.stringify(note({ text: 'x'.repeat(500_000) }));
const SSE = { accept: 'text/event-stream' };

const api = useServer(sqlite, {
  ...HELD_STILL,
  env: {
    ...HELD_STILL.env,
    NODE_OPTIONS: '--max-old-space-size=256',
    TURNLOG_MAX_CONNECTIONS: String(MAX_CONNECTIONS),
  },
});
const worker = new ManualWorker([api]);
const opened: OpenRequest[] = [];
let other: Client;
let lease: HeldLease;

beforeAll(async () => {
  const wanted = { name: 'other', kind: 'service', scopes: SCOPES };
  const { id, key } = expectStatus(await api.post('/v1/api-keys', wanted), 201);
  other = new Client(api, id, key);
  lease = await worker.run(await api.startSession());
});

afterEach(() => opened.splice(0).forEach(({ outgoing }) => outgoing.destroy()));

function open(method: string, path: string, headers?: Record<string, string | number>) {
  opened.push(new OpenRequest(api, method, path, headers));
  return opened.at(-1)!;
}

/** Announces bodies of 1 MiB, more than there is room for, and sends none. Gives the first refusal. */
async function announceTooMuch(path: string, headers = {}) {
  const requests = range(1, 20).map(() => open('POST', path, { ...headers, 'content-length': MIB }));
  return Promise.race(requests.map(async (each) => (await each.response) && each)).then((each) =>
    each!.answer(),
  );
}

function expectOverload(answer: Answer, status: 429 | 503, setting: string) {
  expectRefusal(answer, status, status === 429 ? 'TOO_MANY_REQUESTS' : 'OVERLOADED', setting);
  expect(answer.headers.get('retry-after')).toBe('1');
}

async function expectVitalCallsAnswered() {
  expectStatus(await api.get('/healthz'), 200);
  expect((await api.get('/readyz')).body).toMatchObject({ log: 'up', database: 'up' });
  expect(await worker.heartbeat(lease)).toEqual([]);
  await lease.order();
}

async function expectBoundedMemory(load: () => Promise<unknown>) {
  const resident: number[] = [];
  let isOver = false;
  async function sample() {
    for (; !isOver; await sleep(100)) {
      const { stdout } = await promisify(execFile)('ps', ['-o', 'rss=', '-p', `${api.server.process.pid}`]);
      resident.push(1024 * Number(stdout));
    }
  }
  await Promise.all([sample(), load().finally(() => (isOver = true))]);
  expect(Math.max(...resident)).toBeLessThan(MAX_RESIDENT_BYTES);
}

describe('writes', () => {
  it('past the memory for them are refused, and exactly those that were acknowledged are stored', async () => {
    const session = await api.openSession();
    const body = Buffer.from(LARGE_NOTE);
    const writes = range(1, 300).map(() =>
      open('POST', `${session.lifecycle}/events`, { 'content-length': body.length }),
    );
    // A write that a slow machine gives no time to send its body is cut, and has no answer.
    const answering = writes.map(async (write) => ((await write.response) ? [await write.answer()] : []));
    await Promise.race(answering);
    await expectBoundedMemory(async () => {
      for (const { outgoing } of writes) outgoing.end(body);
      await Promise.all([expectVitalCallsAnswered(), ...answering]);
    });

    const answers = (await Promise.all(answering)).flat();
    const refused = answers.filter(({ status }) => status !== 201);
    expect(refused).not.toEqual([]);
    for (const answer of refused) expectOverload(answer, 429, MEMORY);
    const acknowledged = answers.filter(({ status }) => status === 201).map(({ body }) => body.id);
    acknowledged.push((await api.append(session, LARGE_NOTE)).id);
    const stored = (await api.events(session)).slice(1).map(({ id }) => id);
    expect(stored.sort()).toEqual(acknowledged.sort());
  });

  it('that trickle leave room for other callers, and are cut so that the SDK gets through', async () => {
    const session = await api.openSession();
    const path = `${session.lifecycle}/events`;
    expectOverload(await announceTooMuch(path), 429, MEMORY);
    await other.append(session, LARGE_NOTE);
    expectOverload(await announceTooMuch('/v1/sessions', other.headers), 503, MEMORY);
    await expectVitalCallsAnswered();

    const { events } = new Turnlog({ url: api.server.url, key: api.server.key, maxRetries: 20 }).sessions;
    const event = { ...JSON.parse(LARGE_NOTE), actor: { kind: 'user', id: 'sdk' } };
    expect(
      await events.append(session.id, [event, { ...event, payload: { text: 'x'.repeat(490_000) } }]),
    ).toEqual({ firstSeq: 3, lastSeq: 4 });
  });

  it('are charged for a chunked body as it comes', async () => {
    const path = `${(await api.openSession()).lifecycle}/events`;
    const requests = range(1, 40).map(() => open('POST', path));
    for (const { outgoing } of requests) outgoing.write(LARGE_NOTE);
    const refused = await Promise.any(requests.map((each) => each.answer()));
    expectOverload(refused, 429, MEMORY);
  });

  it('are 413 before a body that is too large has been sent', async () => {
    const announced = open('POST', '/v1/sessions', { 'content-length': 1024 * MIB });
    expectRefusal(await announced.answer(), 413, 'PAYLOAD_TOO_LARGE', String(MIB));
    const chunked = open('POST', '/v1/sessions');
    chunked.outgoing.write(Buffer.alloc(MIB + 1));
    expectRefusal(await chunked.answer(), 413, 'PAYLOAD_TOO_LARGE', String(MIB));
  });

  it('may be a blob that is larger than all the memory for workers', async () => {
    const blob = Buffer.alloc(32 * MIB, 'blob');
    const path = `${lease.path}/blobs/files/${createHash('sha256').update(blob).digest('hex')}`;
    expectStatus(await api.request('PUT', path, blob, { 'content-type': 'application/octet-stream' }), 204);
  });
});

it('keeps a flood of logins from callers with a key, and lets people log in after it', async () => {
  expectOverload(await announceTooMuch('/v1/auth/login'), 503, MEMORY);
  await api.append(await api.openSession(), LARGE_NOTE);
  await expectVitalCallsAnswered();
  for (const { outgoing } of opened) outgoing.destroy();
  await logInOwner(api);
});

describe('large answers that nobody reads', () => {
  let session;

  beforeAll(async () => {
    session = await api.startSession();
    for (const _ of range(1, 32)) await api.send(session, 'x'.repeat(250_000));
  });

  it.each([
    ['pages', 'events', {}],
    ['latest pages', 'events?latest=true', {}],
    ['NDJSON', 'events', { accept: 'application/x-ndjson' }],
    ['lists of turns', 'turns', {}],
  ])('are refused past the memory for them: %s', async (_, route, headers) => {
    const path = `${session.v1}/${route}`;
    await expectBoundedMemory(async () => {
      const readers = range(1, route === 'turns' ? 5 : 100).map(() => open('GET', path, headers));
      const responses = await Promise.all(readers.map(({ response }) => response));
      const refused = readers[responses.findIndex((response) => response?.statusCode === 429)];
      expectOverload(await refused.answer(), 429, MEMORY);
      await expectVitalCallsAnswered();
    });

    for (const { outgoing } of opened) outgoing.destroy();
    const { text } = await until(() =>
      api.get(path, headers).then(
        (answer) => answer.status === 200 && answer,
        () => false as const,
      ),
    );
    expect(text.length).toBeGreaterThan(32 * 250_000);
  });
});

it('refuses an export or sends it whole, though its pieces grow', async () => {
  const session = await api.startSession();
  // Escaped, each is nearly as large as an event can be.
  for (const _ of range(1, 6)) await api.send(session, `x${'\u0001'.repeat(160_000)}`);
  const readers = range(1, 24).map(() => open('GET', `/v1/audit/export?session_id=${session.id}`));
  const responses = await Promise.all(readers.map(({ response }) => response));
  await Promise.all(responses.map((response) => finished(response!.resume())));
  expect(responses.map((response) => response!.statusCode)).toContain(200);
});

it('gives a worker its pack while other packs wait to be read', async () => {
  const hashes = [];
  for (const fill of 'abc') {
    const blob = Buffer.alloc(32 * 1024, fill);
    hashes.push(createHash('sha256').update(blob).digest('hex'));
    const path = `${lease.path}/blobs/files/${hashes.at(-1)}`;
    expectStatus(await api.request('PUT', path, blob, { 'content-type': 'application/octet-stream' }), 204);
  }
  const [path, body] = [`${lease.path}/blobs/files/reads`, JSON.stringify({ hashes })];
  const head = `HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer ${api.server.key}\r\n`;
  const read = `POST ${path} ${head}Content-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
  // Behind a stream they cannot leave, however much the system would buffer for a worker that has frozen.
  const stream = `GET ${(await api.openSession()).v1}/events ${head}Accept: text/event-stream\r\n\r\n`;
  const stalled = await openSocket(api, stream + read.repeat(12));
  await until(() => stalled.received.includes('session.created'));

  const request = open('POST', path, { 'content-length': body.length });
  request.outgoing.end(body);
  expect((await (await request.response)!.toArray()).join('')).toContain('c'.repeat(32 * 1024));
  stalled.socket.destroy();
});

describe('streams', () => {
  async function follow(path: string, count: number, headers = {}) {
    const readers = range(1, count).map(() => open('GET', path, { ...SSE, ...headers }));
    for (const { response } of readers) expect((await response)!.statusCode).toBe(200);
    return readers;
  }

  const untilStreamOpens = (path: string) =>
    until(async () => (await open('GET', path, SSE).response)!.statusCode === 200);

  it('and long polls are limited for one caller and for all, apart from those of workers', async () => {
    const { v1, lifecycle } = await api.openSession();
    const [first] = await follow(`${v1}/events`, STREAMS_OF_A_CALLER);
    expectOverload(await api.get(`${v1}/events`, SSE), 429, `${STREAMS_OF_A_CALLER} open streams`);
    expectOverload(await api.get(`${lifecycle}/events?afterSeq=1&wait=30`), 429, 'TURNLOG_MAX_CONNECTIONS');
    await follow(`${v1}/events`, MAX_CONNECTIONS / 2 - STREAMS_OF_A_CALLER, other.headers);
    expectOverload(await other.get(`${v1}/events`, SSE), 503, `${MAX_CONNECTIONS / 2} open streams`);
    await expectVitalCallsAnswered();

    first.outgoing.destroy();
    await untilStreamOpens(`${v1}/events`);
  });

  it('are charged once for a large event that they all get', async () => {
    const session = await api.openSession();
    const readers = await follow(`${session.v1}/events?afterSeq=1`, 40);
    await api.append(session, LARGE_NOTE);
    await api.transition(session, 'closed_abnormally');
    for (const { response } of readers)
      expect((await (await response)!.toArray()).join('').match(/^id: \d+/gm)).toEqual(['id: 2', 'id: 3']);
  });

  it('are charged nothing once they have sent a large event and wait for the next', async () => {
    const followed = [];
    for (const _ of range(1, 15)) {
      const session = await api.openSession();
      const stream = await api.stream(`${session.v1}/events?afterSeq=1`);
      await api.append(session, LARGE_NOTE);
      await stream.take(1);
      followed.push({ session, stream });
    }
    for (const { session, stream } of followed) {
      expectStatus(await api.get(`${session.v1}/events`), 200);
      await api.append(session, note());
      expect(idsOf(await stream.take(1))).toEqual([3]);
      await stream.close();
    }
  });

  it('that replay more at once than there is memory for take turns, and none is cut', async () => {
    const session = await api.openSession();
    for (const _ of range(1, 2)) await api.append(session, LARGE_NOTE);
    await api.transition(session, 'closed_abnormally');
    const readers = range(1, 40).map(() => open('GET', `${session.v1}/events`, SSE));
    const texts = await Promise.all(readers.map(async (reader) => (await reader.response)!.toArray()));
    for (const pieces of texts)
      expect(pieces.join('').match(/^id: \d+/gm)).toEqual(['id: 1', 'id: 2', 'id: 3', 'id: 4']);
  });

  it('that were pipelined past the limit lose their connection, and give their places back', async () => {
    const path = `${(await api.openSession()).v1}/events`;
    const request = `GET ${path} HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer ${api.server.key}\r\nAccept: text/event-stream\r\n\r\n`;
    const allowed = await openSocket(api, request.repeat(100));
    await until(() => allowed.received.includes('session.created'));
    allowed.socket.write(request.repeat(100));
    await allowed.closed;

    await untilStreamOpens(path);
    await follow(path, STREAMS_OF_A_CALLER - 1);
    expectOverload(await api.get(path, SSE), 429, 'open streams');
  });
});

it('closes connections that send no whole request to make room for new ones, and spares a stream', async () => {
  const session = await api.openSession();
  const stream = await api.stream(`${session.v1}/events?afterSeq=1`);
  const connections = [];
  for (const _ of range(1, MAX_CONNECTIONS + 100)) connections.push(await openSocket(api, 'GET /healthz HT'));
  await Promise.all(connections.slice(0, 100).map(({ closed }) => closed));
  // One that timed out would have been told so.
  expect(connections[0].received).toBe('');

  await expectVitalCallsAnswered();
  await api.append(session, note());
  expect(idsOf(await stream.take(1))).toEqual([2]);
  await stream.close();
  for (const { socket } of connections) socket.destroy();
});

it('finishes a write that is under way at SIGTERM, and a reader resumes with it', async () => {
  const session = await api.openSession();
  const body = JSON.stringify(note());
  const write = open('POST', `${session.lifecycle}/events`, {
    'content-length': body.length,
    expect: '100-continue',
  });
  await new Promise((resolve) => write.outgoing.on('continue', resolve));
  const stream = await api.stream(`${session.v1}/events`);
  await stream.take(1);

  const stopped = api.server.stop();
  expect(await stream.rest()).toEqual([]);
  write.outgoing.end(body);
  const { status, text } = await write.answer();
  await stopped;
  expect([status, api.server.process.exitCode]).toEqual([201, 0]);

  await api.server.start();
  const resumed = await api.stream(`${session.v1}/events`, { 'last-event-id': '1' });
  expect(await resumed.take(1)).toMatchObject([{ id: '2', data: text }]);
  await resumed.close();
});

describe('the second address of localhost', () => {
  const node = useServer(sqlite, {
    args: ['--no-worker', '--host', 'localhost'],
    env: {
      NODE_OPTIONS: `--import=${new URL('support/two-localhosts.js', import.meta.url)}`,
      TURNLOG_MAX_CONNECTIONS: '16',
    },
  });

  it('is held to the limit on connections, and finishes a write at SIGTERM', async () => {
    const session = await node.openSession();
    node.server.url = node.server.url.replace('localhost', '127.0.0.2');
    const connections = [];
    for (const _ of range(1, 20)) connections.push(await openSocket(node, 'GET /healthz HT'));
    await connections[0].closed;
    expect(connections[0].received).toBe('');
    for (const { socket } of connections) socket.destroy();

    const body = JSON.stringify(note());
    const headers = { 'content-length': body.length, expect: '100-continue' };
    const write = new OpenRequest(node, 'POST', `${session.lifecycle}/events`, headers);
    await new Promise((resolve) => write.outgoing.on('continue', resolve));
    const stream = await node.stream(`${session.v1}/events?afterSeq=1`);
    const stopped = node.server.stop();
    await stream.rest();
    write.outgoing.end(body);
    expectStatus(await write.answer(), 201);
    await stopped;
    expect(node.server.process.exitCode).toBe(0);
  });
});

describeWithPostgres('a store that takes no append', () => {
  const node = useServer(postgres, { ...HELD_STILL, env: { ...HELD_STILL.env, [MEMORY]: '32' } });

  it('has a bounded queue though the clients have gone, and costs no heartbeat', async () => {
    const holder = new ManualWorker([node]);
    const held = await holder.run(await node.startSession());
    const path = `${(await node.openSession()).lifecycle}/events`;
    const head = `POST ${path} HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer ${node.server.key}\r\n`;
    const write = `${head}Content-Type: application/json\r\nContent-Length: ${LARGE_NOTE.length}\r\n\r\n${LARGE_NOTE}`;

    const locker = new pg.Client(node.server.installation.env.TURNLOG_LOG_URL);
    await locker.connect();
    try {
      await locker.query("SELECT pg_advisory_lock(hashtextextended('turnlog.append', 0))");
      await until(async () => {
        const connection = await openSocket(node, write);
        connection.socket.end();
        await connection.closed;
        return connection.received.includes('TOO_MANY_REQUESTS');
      });
      expect(await holder.heartbeat(held)).toEqual([]);
      expectStatus(await node.get('/healthz'), 200);
    } finally {
      await locker.end();
    }
    await until(async () => (await node.post(path, LARGE_NOTE)).status === 201);
  });
});
