import { hash, randomBytes } from 'node:crypto';

export function newSecret(prefix = ''): string {
  return prefix + randomBytes(32).toString('base64url');
}

export const newKey = (): string => newSecret('tl_');

/** A key or a token is long and random, so a fast hash protects it and checking one costs no query. */
export function secretDigest(secret: string): string {
  return hash('sha256', secret);
}

// Argon2id, loaded when first needed. Keyboards and systems spell an accented letter in different ways.
export async function hashPassword(password: string): Promise<string> {
  return (await import('@node-rs/argon2')).hash(password.normalize('NFKC'));
}

export async function isPassword(passwordHash: string, password: string): Promise<boolean> {
  return (await import('@node-rs/argon2')).verify(passwordHash, password.normalize('NFKC'));
}
