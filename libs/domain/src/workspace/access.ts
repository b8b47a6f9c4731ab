import { type Actor, ENGINE_ACTOR } from '../event.js';

export const SCOPES = [
  'sessions:read',
  'sessions:write',
  'sessions:control',
  'sessions:approve',
  'sessions:recover',
  'worker',
  'audit',
  'admin',
] as const;
export type Scope = (typeof SCOPES)[number];

/** Who sends a request. */
export interface Caller {
  /** What the `by` of its events says. */
  readonly by: string;
  /** The actor of its events where it names none. For a personal key, the key's user. */
  readonly actor: Actor;
  readonly scopes: readonly Scope[];
}

/** The server itself: its timers, its first start and its built-in worker. */
export const SYSTEM: Caller = { by: 'system', actor: ENGINE_ACTOR, scopes: SCOPES };
