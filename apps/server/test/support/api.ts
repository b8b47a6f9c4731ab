import { isDeepStrictEqual } from 'node:util';
import { EventStream } from './event-stream.js';
import { type ServerOptions, TestServer, until } from './server.js';
import type { Store } from './stores.js';

/** A header set to undefined is left out. */
export type RequestHeaders = Record<string, string | undefined>;

export interface Answer {
  path: string;
  status: number;
  headers: Headers;
  text: string;
  body: any;
}

/** A session and its path in each of the two views. */
export const sessionAt = (id: string, projectId = 'default') => ({
  id,
  v1: `/v1/sessions/${id}`,
  lifecycle: `/projects/${projectId}/sessions/${id}`,
});
export type SessionPaths = ReturnType<typeof sessionAt>;

/** A well-formed id that nothing has. */
export const UNKNOWN_ID = '01ARZ3NDEKTSV4RRFFQ69G5FAV';
export const ULID = /^[0-7][0-9A-HJKMNP-TV-Z]{25}$/;
export const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;

/** From `first` to `last`, both included. */
export const range = (first: number, last: number) =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);

export const note = (payload: object = {}) => ({ type: 'note', payload });

/** A message that the fake agent answers only after a delay. The default outlasts any test. */
export const slowMessage = (finalDelayMs = 300_000) =>
  `GATE-SPEC ${JSON.stringify({ id: 'slow', steps: [], final: 'done', finalDelayMs })}`;

export function expectStatus(answer: Answer, status: number) {
  // The path and the text are there to be seen when it fails.
  const context = `${answer.path} ${answer.text.slice(0, 500)}`;
  expect([answer.status, context]).toEqual([status, context]);
  return answer.body;
}

/** Checks the whole error shape of the route's view, and that the message names `field`. */
export function expectRefusal({ path, status, body }: Answer, wanted: number, code: string, field = '') {
  const message = expect.stringContaining(field);
  const retryable = wanted === 429 || wanted === 503;
  expect({ status, body }).toEqual({
    status: wanted,
    body: path.startsWith('/projects')
      ? { statusCode: wanted, code, message }
      : { error: { code, message, retryable, request_id: expect.any(String), details: expect.any(Object) } },
  });
}

function expectAccepted(answer: Answer) {
  expect(expectStatus(answer, 202)).toMatchObject({
    receipt_id: expect.any(String),
    receipt_status: 'accepted',
  });
  return answer.body;
}

/** Any event changes `next_seq`. */
export async function expectUnchanged(api: Api, { v1 }: SessionPaths, act: () => Promise<unknown>) {
  const before = await api.read(v1);
  await act();
  expect(await api.read(v1)).toEqual(before);
}

/** A client of one server. A body that is a string or bytes is sent as it is, any other as JSON. */
export class Api {
  server!: TestServer;

  fetch(method: string, path: string, body?: unknown, headers: RequestHeaders = {}) {
    const isRaw = body === undefined || typeof body === 'string' || Buffer.isBuffer(body);
    const all = {
      authorization: `Bearer ${this.server.key}`,
      'content-type': body === undefined ? undefined : 'application/json',
      ...headers,
    };
    return fetch(this.server.url + path, {
      method,
      headers: Object.entries(all).filter((header): header is [string, string] => header[1] !== undefined),
      body: isRaw ? body : JSON.stringify(body),
    });
  }

  async request(method: string, path: string, body?: unknown, headers?: RequestHeaders): Promise<Answer> {
    const response = await this.fetch(method, path, body, headers);
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.startsWith('application/json');
    const { status } = response;
    return { path, status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  }

  get(path: string, headers?: RequestHeaders) {
    return this.request('GET', path, undefined, headers);
  }

  post(path: string, body?: unknown, headers?: RequestHeaders) {
    return this.request('POST', path, body, headers);
  }

  patch(path: string, body: unknown) {
    return this.request('PATCH', path, body);
  }

  /** The body of a GET that must succeed. */
  async read(path: string) {
    return expectStatus(await this.get(path), 200);
  }

  /** Every page of a `/v1` list, as an array of pages. `path` has a query already. */
  async pages(path: string) {
    let page = await this.read(path);
    const pages: any[][] = [page.items];
    while (page.next_cursor !== null) {
      page = await this.read(`${path}&cursor=${encodeURIComponent(page.next_cursor)}`);
      pages.push(page.items);
    }
    return pages;
  }

  async createProject(name = 'Project'): Promise<string> {
    return expectStatus(await this.post('/projects', { name }), 201).id;
  }

  /** Through `/projects`: the session holds one event, and no worker has a reason to touch it. */
  async openSession(projectId = 'default', fields: object = {}) {
    const answer = await this.post(`/projects/${projectId}/sessions`, { kind: 'criativa', ...fields });
    return sessionAt(expectStatus(answer, 201).id, projectId);
  }

  /** Through `/v1`, with a first message. */
  async startSession(message = 'hello', fields: Record<string, unknown> = {}) {
    const { session_id, receipt_id } = expectStatus(
      await this.post('/v1/sessions', { message, ...fields }),
      201,
    );
    return { ...sessionAt(session_id, fields.project_id as string), receipt: `/v1/receipts/${receipt_id}` };
  }

  async send({ v1 }: SessionPaths, message: string) {
    return expectStatus(await this.post(`${v1}/messages`, { message }), 202);
  }

  async append({ lifecycle }: SessionPaths, events: unknown) {
    return expectStatus(await this.post(`${lifecycle}/events`, events), 201);
  }

  /** Appends `count` small events in one batch. */
  appendNotes(session: SessionPaths, count: number) {
    return this.append(
      session,
      range(1, count).map((n) => note({ n })),
    );
  }

  /** Takes the session through each status in turn. */
  async transition({ lifecycle }: SessionPaths, ...statuses: string[]) {
    for (const status of statuses) expectStatus(await this.post(`${lifecycle}/transition`, { status }), 201);
  }

  /** A request that is answered with a receipt. Gives the receipt's path. */
  async accepted(path: string, body?: unknown, headers?: RequestHeaders) {
    return `/v1/receipts/${expectAccepted(await this.post(path, body, headers)).receipt_id}`;
  }

  /** Pause, resume, terminate, close or a recovery decision, at the current revision. */
  async control({ v1 }: SessionPaths, route: string, fields: object = {}) {
    const { revision } = await this.read(v1);
    return this.accepted(`${v1}/${route}`, { expected_revision: revision, ...fields });
  }

  /** The session, once it has these members. */
  untilSession({ v1 }: SessionPaths, members: Record<string, unknown>) {
    return until(async () => {
      const session = await this.read(v1);
      return isDeepStrictEqual(session, { ...session, ...members }) && session;
    });
  }

  /** The whole stream, as stored. */
  async lines({ v1 }: SessionPaths) {
    const answer = await this.get(`${v1}/events`, { accept: 'application/x-ndjson' });
    expectStatus(answer, 200);
    return answer.text.split('\n').slice(0, -1);
  }

  async events(session: SessionPaths) {
    return (await this.lines(session)).map((line) => JSON.parse(line));
  }

  async stream(path: string, headers?: RequestHeaders) {
    const response = await this.fetch('GET', path, undefined, { accept: 'text/event-stream', ...headers });
    if (response.status !== 200) throw new Error(`${path} is ${response.status}: ${await response.text()}`);
    return new EventStream(response);
  }

  /** The turn, once it has this status. */
  untilTurn({ v1 }: SessionPaths, turnId: string, status: string) {
    return until(async () => {
      const turn = await this.read(`${v1}/turns/${turnId}`);
      return turn.status === status && turn;
    });
  }

  /** For a short turn, which a poll for `running` could miss. */
  untilStarted({ v1 }: SessionPaths, turnId: string) {
    return until(async () => (await this.read(`${v1}/turns/${turnId}`)).started_at);
  }

  /** Every project and session. Any event in any session changes it. */
  async overview() {
    return {
      projects: await this.read('/projects'),
      sessions: (await this.pages('/v1/sessions?limit=100')).flat(),
    };
  }

  /** Stops the server and starts it with no read models. */
  async rebuild() {
    await this.server.stop();
    await this.server.installation.dropReadModels();
    await this.server.start();
  }
}

/** One server for all tests of the enclosing `describe`. */
export function useServer(store: Store, options?: ServerOptions) {
  const api = new Api();
  beforeAll(async () => {
    api.server = await TestServer.start(store, options);
  });
  afterAll(() => api.server?.destroy());
  return api;
}

/** Turns stay queued, so every seq is the test's own. */
export const NO_WORKER = { args: ['--no-worker'] };
