import { expectStatus, NO_WORKER, note, UNKNOWN_ID, useServer } from './support/api.js';
import { HELD_STILL, ManualWorker } from './support/manual-worker.js';
import { failedStart, until } from './support/server.js';
import { sqlite } from './support/stores.js';
import { issueServiceKey } from './support/team.js';

const SECRET = 'a-private-text';
const TRACE_ID = 'a'.repeat(32);
const traceparent = `00-${TRACE_ID}-${'b'.repeat(16)}-01`;

const api = useServer(sqlite, { ...HELD_STILL, env: { ...HELD_STILL.env, TURNLOG_LOG_LEVEL: 'debug' } });
const worker = new ManualWorker([api]);

/** Fails on a line that is no JSON. */
const logged = () =>
  api.server.stderr
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const untilLogged = (isWanted: (line: any) => unknown) => until(() => logged().find(isWanted));

async function scrape(): Promise<Record<string, number>> {
  const answer = await api.get('/metrics');
  expectStatus(answer, 200);
  const samples = [...answer.text.matchAll(/^([^#\n].*) (\S+)$/gm)];
  return Object.fromEntries(samples.map(([, series, value]) => [series, Number(value)]));
}

describe('/metrics', () => {
  it('counts appends, events and answers by route pattern', async () => {
    const session = await api.openSession();
    await api.appendNotes(session, 3);
    await api.get(`/v1/sessions/${UNKNOWN_ID}`);
    await api.get(`/${SECRET}`);
    await api.get(session.v1, { authorization: undefined });
    const answers = (method, route, status) =>
      `turnlog_http_responses_total{method="${method}",route="${route}",status="${status}"}`;
    expect(await scrape()).toMatchObject({
      turnlog_append_duration_seconds_count: 2,
      turnlog_events_appended_total: 4,
      turnlog_commands_waiting: 0,
      [answers('POST', '/projects/:projectId/sessions/:id/events', 201)]: 1,
      [answers('GET', '/v1/sessions/:id', 404)]: 1,
      [answers('GET', '/v1/sessions/:id', 401)]: 1,
      [answers('GET', 'unmatched', 404)]: 1,
      turnlog_database_up: 1,
      process_resident_memory_bytes: expect.any(Number),
    });
  });

  it('follows waiting sessions, leases, streams and the projector', async () => {
    const projected = async () => {
      await api.read('/v1/sessions');
      return scrape();
    };
    const session = await api.startSession();
    expect(await projected()).toMatchObject({
      turnlog_sessions_waiting: 1,
      turnlog_leases: 0,
      turnlog_open_streams: 0,
      'turnlog_projection_lag_seconds{role="live"}': 0,
    });

    const lease = await worker.run(session);
    const stream = await api.stream(`${session.v1}/events`);
    expect(await projected()).toMatchObject({
      turnlog_sessions_waiting: 0,
      turnlog_leases: 1,
      turnlog_open_streams: 1,
    });
    await stream.close();
    await until(async () => (await scrape()).turnlog_open_streams === 0);
    await until(async () => {
      await lease.write(note());
      return (await scrape())['turnlog_projection_lag_seconds{role="live"}'] > 0;
    });
  });

  it('serves a key that sees no session', async () => {
    const scraper = await issueServiceKey(api, ['sessions:read']);
    expect((await scraper.get('/metrics')).headers.get('content-type')).toMatch(
      /^text\/plain; version=0.0.4/,
    );
    expect((await scraper.read('/v1/sessions')).items).toEqual([]);
  });
});

describe('the log', () => {
  it('names a request by its ids and its route at level debug, and holds nothing that it carried', async () => {
    const session = await api.startSession(SECRET, { title: SECRET });
    await api.append(session, note({ [SECRET]: SECRET }));
    await api.post(`${session.lifecycle}/events`, `{"${SECRET}`, { 'idempotency-key': SECRET });
    await api.get(`/v1/sessions?q=${SECRET}`, { 'user-agent': SECRET, traceparent: SECRET });
    await api.get(`/v1/sessions/${SECRET}`, { authorization: `Bearer ${SECRET}` });
    const { error } = expectStatus(await api.get(`${session.v1}/turns/${SECRET}`, { traceparent }), 404);

    expect(await untilLogged((line) => line.request_id === error.request_id)).toMatchObject({
      level: 'debug',
      trace_id: TRACE_ID,
      session_id: session.id,
      method: 'GET',
      route: expect.stringMatching(/^\/v1\/sessions\/:id\/turns\/:\w+$/),
      status: 404,
    });
    for (const secret of [SECRET, api.server.key]) expect(api.server.output).not.toContain(secret);
  });

  it('does not take the server down when nobody reads it any more', async () => {
    api.server.process.stderr!.destroy();
    for (let count = 0; count < 3; count++) await api.openSession();
    await api.server.stop();
    expect(api.server.process.exitCode).toBe(0);
  });

  it('tells by default of the start, a lost worker, a rebuild and the stop, and of no request', async () => {
    await api.server.start({ ...NO_WORKER, env: { TURNLOG_LEASE_SECONDS: '1' } });
    const created = await api.post('/v1/sessions', { message: SECRET }, { traceparent });
    const id = created.body.session_id;
    const lease = await worker.run({ id } as never);
    expect(lease.granted.trace_parent).toBe(traceparent);
    expectStatus(await api.post('/v1/projections/reproject'), 202);
    await untilLogged(({ msg }) => msg.endsWith('are live'));
    expect(await untilLogged((line) => line.session_id === id)).toMatchObject({
      level: 'warn',
      msg: 'A worker was lost',
      trace_id: TRACE_ID,
      worker_id: 'manual',
      turn_id: '1',
      reason: 'heartbeat_timeout',
    });
    await api.server.stop();
    await untilLogged(({ msg }) => msg === 'Stopped');

    const others = logged().filter(
      ({ level, msg }) => level !== 'warn' && !/catching up|caught up/.test(msg),
    );
    expect(others.map(({ msg }) => msg)).toEqual([
      'Started',
      expect.stringContaining('Rebuilding'),
      expect.stringContaining('are live'),
      'Stopping',
      'Stopped',
    ]);
  });

  it('refuses a level that it does not know', async () => {
    expect(await failedStart(api.server.dataDir, { TURNLOG_LOG_LEVEL: 'loud' })).toEqual({
      status: 2,
      lines: [expect.stringMatching(/^turnlog: TURNLOG_LOG_LEVEL must be one of .*"loud"/)],
    });
  });
});
