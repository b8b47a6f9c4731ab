import { Events } from './events.js';
import { Outputs } from './outputs.js';
import { path } from './path.js';
import { Requests } from './requests.js';
import type { CallOptions, ListOptions, Transport, WriteOptions } from './transport.js';
import type {
  Accepted,
  ControlRequest,
  CreateSession,
  InterruptAccepted,
  InterruptRequest,
  MessageAccepted,
  RecoveryDecision,
  Session,
  SessionCreated,
  SessionFilter,
  SessionUsage,
  Turn,
} from './wire.js';
import type { Budget, ProfileChange } from './workspace-wire.js';

export class Sessions {
  readonly messages: Messages;
  readonly turns: Turns;
  readonly events: Events;
  readonly requests: Requests;
  readonly outputs: Outputs;
  readonly recoveryDecisions: RecoveryDecisions;

  constructor(private readonly transport: Transport) {
    this.messages = new Messages(transport);
    this.turns = new Turns(transport);
    this.events = new Events(transport);
    this.requests = new Requests(transport);
    this.outputs = new Outputs(transport);
    this.recoveryDecisions = new RecoveryDecisions(transport);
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

  /** A limit that is left out stays, and null lifts it. */
  setBudget(sessionId: string, body: Budget, { signal }: CallOptions = {}): Promise<SessionUsage> {
    return this.transport.json({ method: 'PUT', path: path`/v1/sessions/${sessionId}/budget`, body, signal });
  }

  /** Moves to a profile, or with its own takes the catalog's new settings. Not while a turn runs. */
  setProfile(sessionId: string, body: ProfileChange, options?: WriteOptions): Promise<Accepted> {
    return this.transport.post({ path: path`/v1/sessions/${sessionId}/profile`, body }, options);
  }

  /** Stops one running turn. The worker stays, and goes on with the next. */
  interrupt(sessionId: string, body: InterruptRequest, options?: WriteOptions): Promise<InterruptAccepted> {
    return this.transport.post({ path: path`/v1/sessions/${sessionId}/interrupt`, body }, options);
  }

  /** Lets the running turn finish, then releases the worker. Queued turns stay. */
  pause(sessionId: string, body: ControlRequest, options?: WriteOptions): Promise<Accepted> {
    return this.transport.post({ path: path`/v1/sessions/${sessionId}/pause`, body }, options);
  }

  /** Has a worker restore the checkpoint of a paused or stopped session. */
  resume(sessionId: string, body: ControlRequest, options?: WriteOptions): Promise<Accepted> {
    return this.transport.post({ path: path`/v1/sessions/${sessionId}/resume`, body }, options);
  }

  /** Cancels queued turns and kills the run. The outcome of a running turn is then unknown. */
  terminate(sessionId: string, body: ControlRequest, options?: WriteOptions): Promise<Accepted> {
    return this.transport.post({ path: path`/v1/sessions/${sessionId}/terminate`, body }, options);
  }

  /** Cancels queued turns, lets the running one finish, and closes for good. */
  close(sessionId: string, body: ControlRequest, options?: WriteOptions): Promise<Accepted> {
    return this.transport.post({ path: path`/v1/sessions/${sessionId}/close`, body }, options);
  }
}

export class RecoveryDecisions {
  constructor(private readonly transport: Transport) {}

  /** Decides how a session leaves `recovery_required`. */
  create(sessionId: string, body: RecoveryDecision, options?: WriteOptions): Promise<Accepted> {
    return this.transport.post({ path: path`/v1/sessions/${sessionId}/recovery-decisions`, body }, options);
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

  /** Cancels a queued turn. */
  cancel(sessionId: string, turnId: string, options?: WriteOptions): Promise<Accepted> {
    return this.transport.post(
      { path: path`/v1/sessions/${sessionId}/turns/${turnId}/cancel`, body: {} },
      options,
    );
  }
}
