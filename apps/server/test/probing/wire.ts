import { once } from 'node:events';
import { type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';

const HANG_MS = 30_000;

export interface WireRequest {
  method: string;
  /** With the query. */
  path: string;
  headers: Record<string, string>;
  body?: Buffer;
}

export interface WireAnswer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

/** Sends a request as it is written, where `fetch` would tidy its path or refuse it. Throws if it hangs. */
export async function exchange(url: string, { body, headers, ...line }: WireRequest): Promise<WireAnswer> {
  const outgoing = request(url, {
    ...line,
    headers: body ? { ...headers, 'content-length': body.length } : headers,
    timeout: HANG_MS,
  });
  outgoing.on('timeout', () => outgoing.destroy(new Error('The server hangs.'))).end(body);
  const [incoming] = (await once(outgoing, 'response')) as [IncomingMessage];
  const head = { status: incoming.statusCode!, headers: incoming.headers };
  if (head.headers['content-type'] !== 'text/event-stream') return { ...head, text: await text(incoming) };
  // A live stream has no end.
  incoming.destroy();
  return { ...head, text: '' };
}
