/** The names of the streams. EventStoreDB takes what precedes the first dash as the category. */

const SESSION_PREFIX = 'session-';

export const WORKSPACE_STREAM = 'workspace';
export const CREDENTIALS_STREAM = 'credentials';
export const DATABASES_STREAM = 'databases';
/** The restores and copies into this store. It is about the store, and so is no part of any copy. */
export const TRANSFERS_STREAM = 'transfers';

export function sessionStream(sessionId: string): string {
  return SESSION_PREFIX + sessionId;
}

export function sessionIdOf(stream: string): string | undefined {
  return stream.startsWith(SESSION_PREFIX) ? stream.slice(SESSION_PREFIX.length) : undefined;
}

/** Holds the session id that an idempotent creation was given. */
export function reservationStream(keyDigest: string): string {
  return `reservation-${keyDigest}`;
}
