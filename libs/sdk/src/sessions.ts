import { Events } from './events.js';
import { path } from './path.js';
import type { CallOptions, ListOptions, Transport, WriteOptions } from './transport.js';
import type {
  CreateSession,
  MessageAccepted,
  Session,
  SessionCreated,
  SessionFilter,
  SessionUsage,
  Turn,
} from './wire.js';

export class Sessions {
  readonly messages: Messages;
  readonly turns: Turns;
  readonly events: Events;

  constructor(private readonly transport: Transport) {
    this.messages = new Messages(transport);
    this.turns = new Turns(transport);
    this.events = new Events(transport);
  }

  /** Opens a session and queues its first turn. */
  create(body: CreateSession, options?: WriteOptions): Promise<SessionCreated> {
    return this.transport.post({ path: '/v1/sessions', body }, options);
  }

  /** With `atSeq`, the session as it stood after that event. */
  get(sessionId: string, { atSeq, signal }: CallOptions & { atSeq?: number } = {}): Promise<Session> {
    return this.transport.json({ path: path`/v1/sessions/${sessionId}`, query: { atSeq }, signal });
  }

  /** Newest first. */
  list(filter: SessionFilter = {}, options?: ListOptions): AsyncGenerator<Session> {
    return this.transport.pages({ path: '/v1/sessions', query: { ...filter } }, options);
  }

  /** A null or blank title clears it. */
  rename(sessionId: string, body: { title: string | null }, { signal }: CallOptions = {}): Promise<Session> {
    return this.transport.json({ method: 'PATCH', path: path`/v1/sessions/${sessionId}`, body, signal });
  }

  usage(sessionId: string, { signal }: CallOptions = {}): Promise<SessionUsage> {
    return this.transport.json({ path: path`/v1/sessions/${sessionId}/usage`, signal });
  }
}

export class Messages {
  constructor(private readonly transport: Transport) {}

  /** Queues a turn. */
  send(sessionId: string, body: { message: string }, options?: WriteOptions): Promise<MessageAccepted> {
    return this.transport.post({ path: path`/v1/sessions/${sessionId}/messages`, body }, options);
  }
}

export class Turns {
  constructor(private readonly transport: Transport) {}

  get(sessionId: string, turnId: string, { signal }: CallOptions = {}): Promise<Turn> {
    return this.transport.json({ path: path`/v1/sessions/${sessionId}/turns/${turnId}`, signal });
  }

  /** Oldest first. */
  list(sessionId: string, options?: ListOptions): AsyncGenerator<Turn> {
    return this.transport.pages({ path: path`/v1/sessions/${sessionId}/turns` }, options);
  }
}
