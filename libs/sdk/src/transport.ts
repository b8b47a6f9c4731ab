import { ulid } from 'ulid';
import { backOff, isWorthRetrying } from './backoff.js';
import { connectionFailed, errorFrom, unexpectedResponse } from './error.js';
import type { Page } from './wire.js';
import type { List } from './workspace-wire.js';

export interface ClientOptions {
  /** The server's address, such as `http://127.0.0.1:3000`. */
  url: string;
  /** An API key or a login token. Only `auth.login` works without one. */
  key?: string;
  /** How often a failed call is sent again. Default 3. */
  maxRetries?: number;
  /** How long one attempt may take. Default 30,000. */
  timeoutMs?: number;
}

export interface CallOptions {
  signal?: AbortSignal;
}

export interface WriteOptions extends CallOptions {
  /** Made up for each call unless given. Give one to repeat a call safely after your own process restarts. */
  idempotencyKey?: string;
}

export interface ListOptions extends CallOptions {
  /** How many items one request fetches. The list always runs to its end. */
  pageSize?: number;
}

interface Call extends CallOptions {
  method?: 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  headers?: Record<string, string>;
  body?: object;
  upload?: { bytes: number; body: AsyncIterable<Uint8Array> };
}

/** Three missed keep-alives. */
const MAX_STREAM_SILENCE_MS = 45_000;

/** Parses the answer of a call that gives 204. */
export function noBody(text: string): void {
  if (text) throw new SyntaxError('The answer has a body.');
}

async function* decoded(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const piece of pieces) yield decoder.decode(piece, { stream: true });
}

/** Unless a redirect is an error, fetch keeps all that it sends, so that it could send it again. */
function uploading({ bytes, body }: NonNullable<Call['upload']>, headers: Headers): RequestInit {
  headers.set('content-type', 'application/octet-stream');
  headers.set('content-length', String(bytes));
  return { body, duplex: 'half', redirect: 'error', window: null } as unknown as RequestInit;
}

/** HTTP to one server: the key, time limits, retries and paging. */
export class Transport {
  readonly url: string;
  readonly maxRetries: number;
  /** Whether any call has succeeded. */
  hasConnected = false;
  private readonly timeoutMs: number;
  readonly #key: string | undefined;

  constructor({ url, key, maxRetries = 3, timeoutMs = 30_000 }: ClientOptions) {
    // Checked here because fetch would quote the key, or a password in the URL, in its own error.
    if (!URL.canParse(url) || !/^https?:\/\/[^@?#]+$/i.test(url)) {
      throw new TypeError('The URL must look like http://host:port, with no user, query or fragment.');
    }
    if (key !== undefined && !/^[!-~]+$/.test(key ?? ''))
      throw new TypeError('The key must be one word of printable ASCII.');
    this.url = url.replace(/\/+$/, '');
    this.#key = key;
    this.maxRetries = maxRetries;
    this.timeoutMs = timeoutMs;
  }

  /** For a call that does no harm when it arrives twice. */
  async json<Body>(call: Call, parse?: (text: string) => Body): Promise<Body> {
    for (let retries = 0; ; retries++) {
      try {
        return await this.jsonOnce(call, parse);
      } catch (error) {
        if (retries >= this.maxRetries || !isWorthRetrying(error)) throw error;
        await backOff(retries, error, call.signal);
      }
    }
  }

  async jsonOnce<Body>(call: Call, parse: (text: string) => Body = JSON.parse): Promise<Body> {
    const connection = new AbortController();
    const response = await this.open(call, connection);
    const text = await this.within(this.timeoutMs, response.text(), call, connection);
    try {
      return parse(text);
    } catch {
      throw unexpectedResponse(response);
    }
  }

  /** Every attempt carries the same `Idempotency-Key`, so the write happens once. */
  post<Body>(call: Call, { idempotencyKey = ulid(), signal }: WriteOptions = {}): Promise<Body> {
    return this.json({ ...call, method: 'POST', headers: { 'idempotency-key': idempotencyKey }, signal });
  }

  /** A list that comes in one piece. */
  async *items<Item>(call: Call): AsyncGenerator<Item> {
    yield* (await this.json<List<Item>>(call)).items;
  }

  async *pages<Item>(call: Call, { pageSize, signal }: ListOptions = {}): AsyncGenerator<Item> {
    let cursor: string | undefined;
    do {
      const query = { ...call.query, limit: pageSize, cursor };
      const page = await this.json<Page<Item>>({ ...call, query, signal });
      yield* page.items;
      cursor = page.next_cursor ?? undefined;
    } while (cursor);
  }

  /** Opens a streamed answer, once. Gives null for 204. */
  async stream(call: Call, mediaType: string): Promise<AsyncGenerator<string> | null> {
    const connection = new AbortController();
    const response = await this.open({ ...call, headers: { accept: mediaType } }, connection);
    if (response.status === 204) return null;
    if (response.headers.get('content-type')?.startsWith(mediaType))
      return decoded(this.read(response, call, connection));
    connection.abort();
    throw unexpectedResponse(response);
  }

  /** The bytes of an answer, asked for once. */
  async *download(call: Call): AsyncGenerator<Uint8Array> {
    const connection = new AbortController();
    yield* this.read(await this.open(call, connection), call, connection);
  }

  private async *read(
    response: Response,
    call: Call,
    connection: AbortController,
  ): AsyncGenerator<Uint8Array> {
    const reader = response.body!.getReader();
    try {
      for (;;) {
        const { done, value } = await this.within(MAX_STREAM_SILENCE_MS, reader.read(), call, connection);
        if (done) return;
        yield value;
      }
    } finally {
      connection.abort();
    }
  }

  private async open(call: Call, connection: AbortController): Promise<Response> {
    call.signal?.throwIfAborted();
    const url = new URL(this.url + call.path);
    for (const [name, value] of Object.entries(call.query ?? {})) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const headers = new Headers(call.headers);
    if (this.#key) headers.set('authorization', `Bearer ${this.#key}`);
    if (call.body) headers.set('content-type', 'application/json');
    const sent = fetch(url, {
      method: call.method,
      headers,
      body: JSON.stringify(call.body),
      // Following a redirect would turn a POST into a GET.
      redirect: 'manual',
      signal: connection.signal,
      ...(call.upload && uploading(call.upload, headers)),
    });
    const response = await this.within(this.timeoutMs, sent, call, connection);
    this.hasConnected ||= response.ok;
    if (response.ok) return response;
    throw await this.within(this.timeoutMs, errorFrom(response), call, connection);
  }

  /** Only time spent waiting on the network counts, so a slow consumer never times a stream out. */
  private async within<Result>(
    limitMs: number,
    step: Promise<Result>,
    { signal }: Call,
    connection: AbortController,
  ): Promise<Result> {
    const timer = setTimeout(() => connection.abort(new Error(`silent for ${limitMs / 1000} s`)), limitMs);
    const abort = (): void => connection.abort();
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    try {
      return await step;
    } catch (cause) {
      signal?.throwIfAborted();
      throw connectionFailed(this.url, cause as Error);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  }
}
