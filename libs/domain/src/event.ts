import { Refusal } from './refusal.js';

export const ACTOR_KINDS = ['user', 'agent', 'system'] as const;

export interface Actor {
  readonly kind: (typeof ACTOR_KINDS)[number];
  readonly id: string;
}

export const ENGINE_ACTOR: Actor = { kind: 'system', id: 'turnlog' };

/** An event that `decide` wants recorded. It gets its seq, time and hash on the way into the log. */
export interface Draft {
  readonly type: string;
  /** The payload's version. 1 unless set, as for all content. */
  readonly v?: number;
  /** JSON text, so that a client's payload is never parsed into something that loses digits. */
  readonly payloadJson: string;
  readonly turnId?: string;
  /** Whoever sent the command, unless set. */
  readonly actor?: Actor;
  /** The engine's own doing, such as a denial, which must not be put down to whoever's command led to it. */
  readonly byEngine?: true;
  /** On the last event of a worker's numbered batch. */
  readonly batch?: number;
}

/** An event as `evolve` sees it. */
export interface RecordedEvent {
  readonly sessionId: string;
  readonly seq: number;
  readonly type: string;
  readonly v: number;
  readonly by: string;
  readonly turnId: string | null;
  readonly createdAt: string;
  readonly batch?: number;
  readonly payloadBytes: number;
  /** Parsed when first read, so folds leave it alone unless they need it. */
  readonly payload: unknown;
}

/** What to record, which may be nothing, or why not. */
export type Decision = readonly Draft[] | Refusal;

/** An event that cannot be folded is never passed over: that would serve a wrong state. */
export function unknownEvent({ sessionId, seq, type, v }: RecordedEvent): Refusal {
  return new Refusal(
    'UNKNOWN_EVENT',
    `Event ${seq} of ${sessionId} is ${type} v${v}, which this build does not know. Upgrade this server.`,
  );
}
