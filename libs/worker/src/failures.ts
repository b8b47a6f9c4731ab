import { inspect } from 'node:util';

const MAX_REASON_LENGTH = 1000;
const SESSION_GONE_CODES = ['LEASE_LOST', 'SESSION_STOPPED', 'SESSION_CLOSED'];

/** What a failed call of the protocol carries. An agent can throw anything. */
interface Failure {
  readonly name?: string;
  readonly message?: unknown;
  readonly code?: string;
  readonly status?: number | null;
  readonly retryable?: boolean;
}

export const asFailure = (error: unknown): Failure => Object(error) as Failure;

/** The server said no and stored nothing, and would say so again. */
export function isRefusal(error: unknown): boolean {
  const { status, retryable } = asFailure(error);
  return !retryable && typeof status === 'number' && status < 500;
}

/** Losing a session and being stopped are part of a worker's life. */
export function isSessionGone(error: unknown): boolean {
  const { name, code = '' } = asFailure(error);
  return name === 'AbortError' || SESSION_GONE_CODES.includes(code);
}

/** An error as the `reason` of a turn or of a failed start. */
export function reasonOf(error: unknown, context = ''): string {
  const { message } = asFailure(error);
  const cause = typeof message === 'string' && message ? message : inspect(error);
  const cut = (context + (typeof error === 'string' ? error : cause)).slice(0, MAX_REASON_LENGTH);
  // The cut may have fallen inside a character.
  return cut.replace(/\p{Cs}$/u, '');
}
