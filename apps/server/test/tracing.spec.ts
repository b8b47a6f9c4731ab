import { rm } from 'node:fs/promises';
import { Api, expectStatus, note, sessionAt, type SessionPaths } from './support/api.js';
import { Collector } from './support/collector.js';
import { failedStart, newDataDir, TestServer, until } from './support/server.js';
import { sqlite } from './support/stores.js';
import { FAKE_WORKER, useWorkers } from './support/worker-process.js';

const SECRET = 'a-private-text';
const [CREATOR, STRANGER] = ['a', 'b'].map((digit) => ({
  traceId: digit.repeat(32),
  spanId: digit.repeat(16),
}));
const header = ({ traceId, spanId }, flags = '01') => ({ traceparent: `00-${traceId}-${spanId}-${flags}` });

const collector = new Collector();
const api = new Api();
const workers = useWorkers(api);
/** No batch leaves by the clock, so whatever arrives was flushed by a SIGTERM. */
const tracing = (more: Record<string, string> = {}) => ({
  OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
  OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
  OTEL_BSP_SCHEDULE_DELAY: '3600000',
  ...more,
});

beforeAll(() => collector.listen());
afterAll(async () => {
  await api.server?.destroy();
  collector.close();
});

describe('a traced server and its workers', () => {
  type Traced = SessionPaths & { traceId: string; rootId: string; flags: string };
  let builtIn: Traced, remote: Traced, binary: Traced, unsampled: Traced;
  const spansOf = ({ id }: Traced, name?: string) =>
    collector.spans.filter(
      (span) => span.attributes['turnlog.session.id'] === id && (name ?? span.name) === span.name,
    );

  async function run(profile_id: string, headers = {}): Promise<Traced> {
    const created = await api.post('/v1/sessions', { message: SECRET, profile_id }, headers);
    const session = sessionAt(expectStatus(created, 201).session_id);
    await api.untilTurn(session, '1', 'completed');
    const [, traceId, rootId, flags] = (await api.read(session.lifecycle)).traceParent.split('-');
    return { ...session, traceId, rootId, flags };
  }

  beforeAll(async () => {
    api.server = await TestServer.start(sqlite, {
      env: tracing({
        OTEL_RESOURCE_ATTRIBUTES: 'deployment.environment.name=test',
        TURNLOG_LOG_LEVEL: 'debug',
      }),
    });
    for (const id of ['remote', 'binary'])
      expectStatus(await api.request('PUT', `/v1/profiles/${id}`, {}), 200);
    await Promise.all([
      workers.start([...FAKE_WORKER, '--profile', 'remote'], tracing({ OTEL_SERVICE_NAME: 'agents' })),
      workers.start([...FAKE_WORKER, '--profile', 'binary'], tracing({ OTEL_EXPORTER_OTLP_PROTOCOL: '' })),
    ]);
    const creation = { ...header(CREATOR), 'idempotency-key': 'once' };
    builtIn = await run('fake', creation);
    await run('fake', creation);
    [remote, binary] = [await run('remote'), await run('binary')];
    unsampled = await run('fake', header(STRANGER, '00'));

    await api.post(`${builtIn.v1}/messages`, { message: SECRET }, header(STRANGER));
    await api.untilTurn(builtIn, '2', 'completed');
    const sibling = { ...CREATOR, spanId: 'c'.repeat(16) };
    await api.post(`${builtIn.lifecycle}/events`, note({ [SECRET]: SECRET }), header(sibling));
    await api.post(`${builtIn.v1}/pause`, { expected_revision: 7, reason: SECRET });

    await workers.stopAll();
    await api.server.stop();
  });

  it("give a session one root span, in its creator's trace or in a new one", () => {
    expect(spansOf(builtIn, 'session')).toMatchObject([
      {
        traceId: CREATOR.traceId,
        parentSpanId: CREATOR.spanId,
        spanId: builtIn.rootId,
        resource: { 'service.name': 'turnlog', 'deployment.environment.name': 'test' },
      },
    ]);
    const roots = spansOf(remote, 'session');
    expect(roots).toMatchObject([{ traceId: remote.traceId, spanId: remote.rootId }]);
    expect(roots[0].parentSpanId).toBeUndefined();
  });

  it("put all of a session's commands into that trace", () => {
    for (const session of [builtIn, remote]) {
      const spans = spansOf(session);
      expect(new Set(spans.map(({ traceId }) => traceId))).toEqual(new Set([session.traceId]));
      const commands = ['create', 'claim', 'startTurn', 'appendOutput', 'endTurn', 'release'];
      expect(spans.map(({ name }) => name)).toEqual(
        expect.arrayContaining(commands.map((type) => `command ${type}`)),
      );
    }
    expect(spansOf(builtIn, 'command pause')).toMatchObject([
      { parentSpanId: builtIn.rootId, attributes: { 'error.type': 'REVISION_CONFLICT' } },
    ]);
  });

  it('link a caller from another trace, and keep one from the same trace as the parent', () => {
    expect(spansOf(builtIn, 'command sendMessage')).toMatchObject([
      {
        parentSpanId: builtIn.rootId,
        links: [STRANGER],
        attributes: { 'turnlog.turn.id': '2', 'turnlog.event_types': ['turn.queued'] },
      },
    ]);
    expect(spansOf(builtIn, 'command appendContent')).toMatchObject([
      { parentSpanId: 'c'.repeat(16), links: [] },
    ]);
  });

  it('put turns under the root, from the built-in worker and from a worker process', () => {
    const turn = ({ rootId }: Traced, id: string, service: string) => ({
      parentSpanId: rootId,
      attributes: { 'turnlog.turn.id': id, 'turnlog.turn.status': 'completed' },
      resource: { 'service.name': service },
    });
    expect(spansOf(builtIn, 'turn')).toMatchObject([
      turn(builtIn, '1', 'turnlog'),
      turn(builtIn, '2', 'turnlog'),
    ]);
    expect(spansOf(remote, 'turn')).toMatchObject([turn(remote, '1', 'agents')]);
  });

  it('send protobuf by default', () => {
    const requests = collector.received.filter(({ type }) => type === 'application/x-protobuf');
    expect(requests).toMatchObject([{ path: '/v1/traces' }]);
    // Each after its field's tag and length.
    for (const field of [`0a10${binary.traceId}`, `2208${binary.rootId}`])
      expect(requests[0].body.toString('hex')).toContain(field);
  });

  it('follow a creator that does not sample', () => {
    expect([unsampled.traceId, unsampled.flags, spansOf(unsampled)]).toEqual([STRANGER.traceId, '00', []]);
  });

  it('send no message, payload or key', () => {
    const sent = Buffer.concat(collector.received.map(({ body }) => body)).toString();
    for (const secret of [SECRET, api.server.key]) expect(sent).not.toContain(secret);
  });

  it("log a request without a traceparent under its session's trace", () => {
    expect(api.server.output).toContain(`"trace_id":"${remote.traceId}","session_id":"${remote.id}"`);
  });

  it('serve and stop although the collector never answers', async () => {
    collector.isFrozen = true;
    collector.received.length = 0;
    const env = tracing({
      OTEL_BSP_SCHEDULE_DELAY: '1',
      OTEL_BSP_EXPORT_TIMEOUT: '3600000',
      OTEL_EXPORTER_OTLP_TIMEOUT: '3600000',
    });
    await api.server.start({ env });
    const worker = await workers.start([...FAKE_WORKER, '--profile', 'remote'], env);
    await api.send(remote, 'again');
    await until(() => collector.received.length === 2);
    await run('remote');
    // The new server has the root from the log.
    expect(spansOf(remote, 'command sendMessage')).toMatchObject([{ parentSpanId: remote.rootId }]);

    expect([await worker.stop(), worker.stderr]).toEqual([0, expect.stringContaining('spans were lost')]);
    await api.server.stop();
    expect(api.server.process.exitCode).toBe(0);
  });
});

it('fails the start of a server and of a worker with one line for a value that is not supported', async () => {
  const env = tracing({ OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' });
  const cause = 'OTEL_EXPORTER_OTLP_PROTOCOL must be one of http/protobuf, http/json, not "grpc".';
  const dataDir = await newDataDir();
  const worker = workers.launch(FAKE_WORKER, env);
  expect(await failedStart(dataDir, env)).toEqual({ status: 2, lines: [`turnlog: ${cause}`] });
  expect([await worker.exitCode, worker.stderr]).toEqual([2, `error: ${cause}\n`]);
  await rm(dataDir, { recursive: true });
});
