import { path } from './path.js';
import type { CallOptions, Transport, WriteOptions } from './transport.js';
import type { Accepted, Answer, PendingRequest } from './wire.js';

/** The permissions and questions that an agent puts to a person. */
export class Requests {
  constructor(private readonly transport: Transport) {}

  /** Those that wait for an answer, oldest first. */
  async *list(sessionId: string, options?: CallOptions): AsyncGenerator<PendingRequest> {
    for (const line of await this.lines(sessionId, options)) yield JSON.parse(line) as PendingRequest;
  }

  /** The same, unparsed, so that an approver sees every digit of a tool's input. */
  lines(sessionId: string, { signal }: CallOptions = {}): Promise<string[]> {
    return this.transport.json({ path: path`/v1/sessions/${sessionId}/pending-requests`, signal }, itemTexts);
  }

  /** The first answer wins. A later one is `REQUEST_STALE`. */
  answer(sessionId: string, body: Answer, options?: WriteOptions): Promise<Accepted> {
    return this.transport.post({ path: path`/v1/sessions/${sessionId}/answers`, body }, options);
  }
}

const STRING_OR_BRACE = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}]/g;

/** The objects of `{"items":[…]}`, each as it is written. */
function itemTexts(body: string): string[] {
  if (!Array.isArray(JSON.parse(body).items)) throw new TypeError('The body has no items.');
  const texts: string[] = [];
  let depth = 0;
  let start = 0;
  for (const { 0: token, index } of body.matchAll(STRING_OR_BRACE)) {
    if (token === '{' && ++depth === 2) start = index;
    if (token === '}' && depth-- === 2) texts.push(body.slice(start, index + 1));
  }
  return texts;
}
