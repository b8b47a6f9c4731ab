import { build } from 'esbuild';
import { NO_WORKER, useServer } from '../../../apps/server/test/support/api.js';
import { until } from '../../../apps/server/test/support/server.js';
import { sqlite } from '../../../apps/server/test/support/stores.js';
import { type ClientOptions, followTurn, Turnlog, TurnlogError, waitForTurn } from '../src/index.js';
import { answerWith, cutAfter, type Fault, loseAnswer, neverAnswer, startProxy } from './proxy.js';
import { all, appendText, contentEvent, kill, sessionWith, SLOW_MESSAGE } from './support.js';

const api = useServer(sqlite, { env: { TURNLOG_LEASE_SECONDS: '3' } });
let client: Turnlog;
const proxies: { close(): void }[] = [];

beforeAll(() => {
  client = new Turnlog(api.server);
});
afterEach(() => proxies.splice(0).forEach((proxy) => proxy.close()));

async function through(faults: Fault[], options: Partial<ClientOptions> = {}) {
  const proxy = await startProxy(api.server.url, faults);
  proxies.push(proxy);
  return {
    flaky: new Turnlog({ url: proxy.url, key: api.server.key, ...options }),
    requests: proxy.requests,
  };
}

const notes = (count: number) =>
  Array.from({ length: count }, (_, index) => contentEvent('note', { index, text: '語'.repeat(200) }));

describe('sessions', () => {
  it('runs a conversation and reads it back', async () => {
    const created = await client.sessions.create({ message: 'first' });
    const id = created.session_id;
    const sent = await client.sessions.messages.send(id, { message: 'second' });

    expect(await waitForTurn(client, id, sent.turn_id)).toMatchObject({ turn_id: '2', status: 'completed' });
    expect(await client.sessions.get(id)).toMatchObject({ id, status: 'idle', title: 'first' });
    expect(await client.sessions.get(id, { atSeq: 3 })).toMatchObject({ status: 'queued', next_seq: 4 });
    expect(await client.receipts.get(created.receipt_id)).toMatchObject({ status: 'succeeded' });
    expect((await client.sessions.usage(id)).cost).toMatchObject({ complete: true, reported_turn_count: 2 });
    expect(await client.sessions.rename(id, { title: 'renamed' })).toMatchObject({ title: 'renamed' });
    expect(await all(client.sessions.turns.list(id, { pageSize: 1 }))).toMatchObject([
      { message: 'first' },
      { message: 'second' },
    ]);
  });

  it('lists every page of a filter, newest first', async () => {
    const ids = [];
    for (let count = 0; count < 5; count++) ids.unshift(await sessionWith(client, [], 'a&b=c +1'));
    const listed = await all(client.sessions.list({ q: 'a&b=c +1' }, { pageSize: 2 }));
    expect(listed.map(({ id }) => id)).toEqual(ids);
  });

  it("follows one turn's events to its end", async () => {
    const { session_id: id } = await client.sessions.create({ message: 'first' });
    await client.sessions.messages.send(id, { message: 'second' });
    const events = await all(followTurn(client, id, '2'));
    expect(new Set(events.map(({ turnId }) => turnId))).toEqual(new Set(['2']));
    expect([events[0].type, events.at(-1)!.type]).toEqual(['turn.queued', 'turn.ended']);

    expect(await all(followTurn(client, id, '2'))).toEqual(events);
    expect(await all(followTurn(client, id, '2', { afterSeq: events.at(-1)!.seq }))).toEqual([]);
    await expect(all(followTurn(client, id, '9'))).rejects.toMatchObject({ code: 'NOT_FOUND' });
  });
});

describe('projects', () => {
  it('holds sessions and their lifecycle', async () => {
    const { projects } = client;
    const project = await projects.create({ name: 'atlas' });
    expect(await all(projects.list())).toContainEqual(project);

    const { id } = await projects.sessions.create(project.id, { kind: 'consultiva' });
    const { sessionId } = await projects.bootstrap(project.id, { repositoryId: 'repo' });
    await client.sessions.events.append(id, contentEvent('note'), { projectId: project.id });
    await projects.sessions.transition(project.id, id, { status: 'active' });

    expect(await projects.sessions.get(project.id, id)).toMatchObject({ status: 'active', nextSeq: 4 });
    expect(await projects.sessions.latest(project.id)).toMatchObject({ id });
    expect(await all(projects.sessions.list(project.id))).toMatchObject([
      { id },
      { id: sessionId, technical: true },
    ]);
  });
});

describe('errors', () => {
  it('reads the /v1 shape', async () => {
    const error = await client.sessions
      .create({ message: 'x', kind: 'other' as never })
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(TurnlogError);
    expect(error).toMatchObject({
      code: 'VALIDATION_FAILED',
      status: 400,
      retryable: false,
      requestId: expect.any(String),
    });
    expect(error.message).toContain('kind');
  });

  it('reads the /projects shape, and does not retry a refusal', async () => {
    const id = await sessionWith(client);
    const { flaky, requests } = await through([]);
    await expect(
      flaky.sessions.events.append(id, contentEvent('note'), { expectedNextSeq: 9 }),
    ).rejects.toMatchObject({
      code: 'SEQ_CONFLICT',
      status: 409,
      retryable: false,
    });
    expect(requests).toHaveLength(1);
  });

  it.each([200, 302, 404])('tells a page with status %i from an answer of Turnlog', async (status) => {
    const page = answerWith(status, '<html>', { location: '/login' });
    const { flaky } = await through([page, page]);
    await expect(flaky.sessions.get('S')).rejects.toMatchObject({ code: 'UNEXPECTED_RESPONSE', status });
    await expect(all(flaky.sessions.events.stream('S'))).rejects.toMatchObject({
      code: 'UNEXPECTED_RESPONSE',
      status,
    });
  });

  it('keeps an id from reaching another route', async () => {
    const id = await sessionWith(client);
    await expect(client.sessions.get(`${id}/usage`)).rejects.toMatchObject({ code: 'NOT_FOUND' });
    expect(() => client.sessions.turns.get(id, '..')).toThrow('is not an id');
  });

  it('refuses a malformed URL or key without quoting it', () => {
    expect(() => new Turnlog({ url: api.server.url.replace('//', '//me:secret@'), key: 'k' })).toThrow(
      /^The URL(?!.*secret)/,
    );
    expect(() => new Turnlog({ url: api.server.url, key: 'secret\nkey' })).toThrow(/^The key(?!.*secret)/);
  });
});

describe('retries', () => {
  const busy = (seconds: number) =>
    answerWith(503, '{"statusCode":503,"code":"STORE_UNAVAILABLE","message":"Busy."}', {
      'retry-after': seconds,
    });

  it('writes once when an answer is lost', async () => {
    const { flaky, requests } = await through([loseAnswer, answerWith(502, 'Bad Gateway')]);
    const { session_id: id } = await flaky.sessions.create({ message: 'only once' });
    expect(requests).toHaveLength(3);
    expect(await all(client.sessions.list({ q: 'only once' }))).toMatchObject([{ id }]);
  });

  it("gives each call its own key, unless it is given the caller's", async () => {
    const id = await sessionWith(client);
    const append = async (idempotencyKey?: string) =>
      (await client.sessions.events.append(id, contentEvent('note'), { idempotencyKey })).seq;
    expect([await append(), await append(), await append('mine'), await append('mine')]).toEqual([
      2, 3, 4, 4,
    ]);
  });

  it('does not repeat the creation of a project', async () => {
    const { flaky } = await through([loseAnswer]);
    await expect(flaky.projects.create({ name: 'lost' })).rejects.toMatchObject({
      code: 'CONNECTION_FAILED',
    });
    expect((await all(client.projects.list())).filter(({ name }) => name === 'lost')).toHaveLength(1);
  });

  it('gives up on a silent server after maxRetries', async () => {
    const { flaky } = await through([neverAnswer, neverAnswer], { maxRetries: 1, timeoutMs: 500 });
    await expect(flaky.sessions.get('S')).rejects.toMatchObject({
      code: 'CONNECTION_FAILED',
      status: null,
      retryable: true,
    });
  });

  it('holds back for Retry-After, until the caller aborts', async () => {
    const { flaky, requests } = await through([busy(50)]);
    const signal = AbortSignal.timeout(1500);
    await expect(flaky.sessions.get('S', { signal })).rejects.toMatchObject({ name: 'TimeoutError' });
    expect(requests).toHaveLength(1);
  });

  it('leaves a long Retry-After to the caller', async () => {
    const { flaky } = await through([busy(3600)]);
    await expect(flaky.sessions.get('S')).rejects.toMatchObject({ retryable: true, retryAfterMs: 3_600_000 });
  });
});

describe('events', () => {
  it('gives the stored lines digit for digit', async () => {
    const id = await sessionWith(client);
    const payload = '{"n":1915883588174806058,"x":1.10,"s":"a\u2028b"}';
    await appendText(api.server, id, 'note', payload);
    await kill(client, id);
    const stored = (await all(client.sessions.events.lines(id))).flat();
    expect(stored[1]).toContain(`"payload":${payload}}`);
    expect((await all(client.sessions.events.lines(id, { follow: true }))).flat()).toEqual(stored);
  });

  it.each(['list', 'stream'] as const)('%s resumes after a cut with no gap and no repeat', async (method) => {
    const id = await sessionWith(client, notes(300));
    await kill(client, id);
    const { flaky, requests } = await through([cutAfter(10_000), cutAfter(10), cutAfter(100_001)]);
    const events = await all(flaky.sessions.events[method](id, { afterSeq: 1 }));
    expect(events).toHaveLength(301);
    expect(events).toEqual(await all(client.sessions.events.list(id, { afterSeq: 1 })));
    expect(requests).toHaveLength(4);
  });

  it('gives up after maxReconnects, having reported the outage once', async () => {
    const id = await sessionWith(client, notes(10));
    const { flaky } = await through([cutAfter(2000), loseAnswer, loseAnswer]);
    const onOutage = jest.fn();
    await expect(all(flaky.sessions.events.stream(id, { maxReconnects: 2, onOutage }))).rejects.toMatchObject(
      { code: 'CONNECTION_FAILED' },
    );
    expect(onOutage).toHaveBeenCalledTimes(1);
  });

  it('ends at once after the closing event, and refuses a cursor past the end', async () => {
    const id = await sessionWith(client);
    await expect(all(client.sessions.events.stream(id, { afterSeq: 9 }))).rejects.toMatchObject({
      code: 'CURSOR_AHEAD',
    });
    await kill(client, id);
    expect(await all(client.sessions.events.stream(id, { afterSeq: 2 }))).toEqual([]);
  });

  it("stops with the caller's reason when aborted", async () => {
    const stop = new AbortController();
    const events = client.sessions.events.stream(await sessionWith(client), { signal: stop.signal });
    await events.next();
    const next = events.next();
    stop.abort('enough');
    await expect(next).rejects.toBe('enough');
  });

  it.each(['SIGTERM', 'SIGKILL'] as const)('streams across a restart by %s', async (signal) => {
    const id = await sessionWith(client);
    const events = client.sessions.events.stream(id);
    await events.next();
    const rest = all(events);
    await api.server.restart(signal);
    await client.sessions.events.append(id, notes(2));
    await kill(client, id);
    expect((await rest).map(({ seq }) => seq)).toEqual([2, 3, 4]);
  });
});

describe('waitForTurn', () => {
  it('gives a turn whose worker was lost, and throws for the one behind it', async () => {
    const { session_id: id } = await client.sessions.create({ message: SLOW_MESSAGE });
    await client.sessions.messages.send(id, { message: 'behind' });
    await until(async () => (await client.sessions.get(id)).status === 'running');
    const { flaky, requests } = await through([]);
    const waits = Promise.allSettled([waitForTurn(flaky, id, '1'), waitForTurn(flaky, id, '2')]);
    await until(() => requests.filter(({ url }) => url!.includes('/events')).length === 2);
    await api.server.restart('SIGKILL');

    expect(await waits).toMatchObject([
      { value: { status: 'outcome_unknown' } },
      { reason: { code: 'RECOVERY_REQUIRED' } },
    ]);
    await expect(waitForTurn(client, id, '2')).rejects.toMatchObject({ code: 'RECOVERY_REQUIRED' });
  });

  it('waits on one stream for a turn that no worker takes, and gives it however it ends', async () => {
    await api.server.restart('SIGTERM', NO_WORKER);
    const { session_id: id } = await client.sessions.create({ message: 'nobody home' });
    const { flaky, requests } = await through([]);
    const ended = waitForTurn(flaky, id, '1');
    await until(() => requests.some(({ url }) => url!.includes('/events')));
    await kill(client, id);
    expect(await ended).toMatchObject({ status: 'cancelled', terminal_reason: 'session_closed' });
    expect(requests).toHaveLength(4);
  });

  it('fails for a turn that does not exist', async () => {
    await expect(waitForTurn(client, await sessionWith(client), '1')).rejects.toMatchObject({
      code: 'NOT_FOUND',
    });
  });
});

it('bundles for a browser', async () => {
  const { outputFiles } = await build({
    stdin: { contents: "export * from 'turnlog/sdk'", resolveDir: '.' },
    bundle: true,
    platform: 'browser',
    format: 'esm',
    write: false,
  });
  expect(outputFiles[0].text).toContain('waitForTurn');
  expect(outputFiles[0].text).not.toMatch(/\bprocess\.|\bBuffer\b/);
});
