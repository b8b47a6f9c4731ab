import { UnusableLog } from '../errors.js';

/** Names a database for a message, without its password. */
export function describeDatabase(url: string): string {
  const parts = URL.parse(url);
  // After a stray delimiter, the rest of a password would pass for the host or the path.
  if (
    !parts?.protocol.startsWith('postgres') ||
    `${parts.pathname}${parts.search}${parts.hash}`.includes('@')
  ) {
    throw new UnusableLog(
      'The PostgreSQL URL is not of the form postgres://user:password@host:port/database. ' +
        'Percent-encode any / ? # or @ in a password.',
    );
  }
  return `${parts.protocol}//${parts.username && `${parts.username}@`}${parts.host}${parts.pathname}`;
}

/** Why the driver failed, in one line. */
export function reasonOf(error: unknown): string {
  // Connecting to a name with several addresses fails with an error that has no message of its own.
  if (error instanceof AggregateError) return error.errors.map(reasonOf).join(', ');
  const { message } = error as Error;
  return message.includes('client password must be')
    ? 'the server asks for a password, and the URL has none'
    : message;
}
