import { hash, randomBytes } from 'node:crypto';
import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';

export function newSecret(prefix = ''): string {
  return prefix + randomBytes(32).toString('base64url');
}

export const newKey = (): string => newSecret('tl_');

/** A key or a token is long and random, so a fast hash protects it and checking one costs no query. */
export function secretDigest(secret: string): string {
  return hash('sha256', secret);
}

/** Each hash takes a core and 19 MB, so a burst of logins waits in line. */
const inTurn = pLimit(availableParallelism() < 4 ? 1 : 2);

// Argon2id, loaded when first needed. Keyboards and systems spell an accented letter in different ways.
export function hashPassword(password: string): Promise<string> {
  return inTurn(async () => (await import('@node-rs/argon2')).hash(password.normalize('NFKC')));
}

export function isPassword(passwordHash: string, password: string): Promise<boolean> {
  return inTurn(async () =>
    (await import('@node-rs/argon2')).verify(passwordHash, password.normalize('NFKC')),
  );
}
