import { backOff, isWorthRetrying } from './backoff.js';
import { connectionFailed, type TurnlogError } from './error.js';
import { NDJSON, parseEvent, SSE } from './framing.js';
import { path } from './path.js';
import type { CallOptions, Transport, WriteOptions } from './transport.js';
import type { Actor, SessionEvent } from './wire.js';

export interface ReadOptions extends CallOptions {
  /** Default 0: from the first event. */
  afterSeq?: number;
  /** How often in a row the read may fail to reconnect. Default 20, which is about a minute. */
  maxReconnects?: number;
  /** Called once for each outage that a first attempt to reconnect does not end. */
  onOutage?: (error: TurnlogError) => void;
}

export interface NewEvent {
  type: string;
  actor: Actor;
  payload: Record<string, unknown>;
}

export interface AppendOptions extends WriteOptions {
  /** The session's project. Default `default`. */
  projectId?: string;
  /** Appends only if this is the session's next seq; otherwise `SEQ_CONFLICT`. */
  expectedNextSeq?: number;
}

export interface AppendedBatch {
  firstSeq: number;
  lastSeq: number;
}

const CLOSING_EVENT_TYPES = ['session.closed', 'session.closed_abnormally'];

export class Events {
  constructor(private readonly transport: Transport) {}

  /** The events stored so far. */
  list(sessionId: string, options: ReadOptions = {}): AsyncGenerator<SessionEvent> {
    return parsed(this.lines(sessionId, options), options);
  }

  /** The events stored so far, then each new one, until the session closes. */
  stream(sessionId: string, options: ReadOptions = {}): AsyncGenerator<SessionEvent> {
    return parsed(this.lines(sessionId, { ...options, follow: true }), options);
  }

  /**
   * The stored lines, unparsed so that numbers keep every digit, in batches as they arrive.
   * A broken connection resumes after the last whole line, with no gap and no repeat.
   */
  async *lines(
    sessionId: string,
    options: ReadOptions & { follow?: boolean; throughSeq?: number } = {},
  ): AsyncGenerator<string[]> {
    const { follow, throughSeq, signal, onOutage, maxReconnects = 20 } = options;
    const framing = follow ? SSE : NDJSON;
    const route = path`/v1/sessions/${sessionId}/events`;
    let afterSeq = options.afterSeq ?? 0;

    for (let retries = 0; ; retries++) {
      try {
        const pieces = await this.transport.stream(
          { path: route, query: { afterSeq, throughSeq }, signal },
          framing.mediaType,
        );
        if (!pieces) return;
        const split = framing.splitter();
        let lastLine: string | undefined;
        for await (const piece of pieces) {
          const lines = split(piece);
          // A keep-alive proves a live connection too, but half a line may be all that ever comes.
          if (follow || lines.length > 0) retries = 0;
          if (lines.length === 0) continue;
          // Seqs have no gaps, so counting lines moves the cursor.
          afterSeq += lines.length;
          lastLine = lines.at(-1);
          yield lines;
        }
        if (!follow || (lastLine && CLOSING_EVENT_TYPES.includes(parseEvent(lastLine).type))) return;
        throw connectionFailed(this.transport.url, new Error('the stream ended early'));
      } catch (error) {
        // A server that has answered before is worth waiting for; a wrong address should fail soon.
        const { hasConnected } = this.transport;
        const maxRetries = hasConnected ? maxReconnects : this.transport.maxRetries;
        if (retries >= maxRetries || !isWorthRetrying(error)) throw error;
        if (hasConnected && retries === 1) onOutage?.(error);
        await backOff(retries, error, signal);
      }
    }
  }

  /** Appends content events. An array is stored whole or not at all. */
  append(sessionId: string, event: NewEvent, options?: AppendOptions): Promise<SessionEvent>;
  append(sessionId: string, events: NewEvent[], options?: AppendOptions): Promise<AppendedBatch>;
  append(sessionId: string, body: NewEvent | NewEvent[], options: AppendOptions = {}): Promise<unknown> {
    const { projectId = 'default', expectedNextSeq } = options;
    const route = path`/projects/${projectId}/sessions/${sessionId}/events`;
    return this.transport.post({ path: route, query: { expectedNextSeq }, body }, options);
  }
}

async function* parsed(
  batches: AsyncIterable<string[]>,
  { signal }: CallOptions,
): AsyncGenerator<SessionEvent> {
  for await (const lines of batches) {
    for (const line of lines) {
      signal?.throwIfAborted();
      yield parseEvent(line);
    }
  }
}
