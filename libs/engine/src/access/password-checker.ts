import { Injectable } from '@nestjs/common';
import { cleanEmail, Refusal, type User, userWithEmail } from '@turnlog/domain';
import { LRUCache } from 'lru-cache';
import { WorkspaceStore } from '../workspace/workspace-store.js';
import { hashPassword, isPassword, newSecret } from './secrets.js';

const FREE_ATTEMPTS = 5;
const FIRST_WAIT_SECONDS = 15;
const MAX_WAIT_SECONDS = 900;
const FORGET_MS = 3_600_000;
/** They wait for each other, so more would only time out. */
const MAX_CHECKS_AT_ONCE = 32;

function tooMany(seconds: number): Refusal {
  return new Refusal('TOO_MANY_ATTEMPTS', `Too many attempts. Try again in ${seconds} s.`, {
    retry_after_seconds: seconds,
  });
}

/** Checks passwords, slower and slower for an address that keeps getting it wrong. */
@Injectable()
export class PasswordChecker {
  private readonly attempts = new LRUCache<string, { count: number; notBefore: number }>({
    max: 100_000,
    ttl: FORGET_MS,
  });
  private underWay = 0;
  private decoy: Promise<string> | undefined;

  constructor(private readonly store: WorkspaceStore) {}

  /** The user, with the hash that matched. An unknown address is throttled alike, and takes as long. */
  async check(email: string, password: string): Promise<{ user: User; passwordHash: string } | undefined> {
    const user = userWithEmail(await this.store.refresh(), email);
    const passwordHash = user && this.store.credentials.state.passwordHashesByUserId.get(user.user_id);
    // By the hash, so that a reset of the password also lifts the wait.
    const account = passwordHash ?? cleanEmail(email);
    this.countAttempt(account);

    this.underWay++;
    try {
      const isRight = await isPassword(
        passwordHash ?? (await (this.decoy ??= hashPassword(newSecret()))),
        password,
      );
      if (!isRight || !user || !passwordHash) return undefined;
      this.attempts.delete(account);
      return { user, passwordHash };
    } finally {
      this.underWay--;
    }
  }

  /** Counted before the check, or any number of guesses could be sent at once. */
  private countAttempt(account: string): void {
    const now = performance.now();
    const { count, notBefore } = this.attempts.get(account) ?? { count: 0, notBefore: 0 };
    if (now < notBefore) throw tooMany(Math.ceil((notBefore - now) / 1000));
    if (this.underWay >= MAX_CHECKS_AT_ONCE) throw tooMany(1);
    const beyondFree = count + 1 - FREE_ATTEMPTS;
    const waitSeconds = beyondFree < 0 ? 0 : Math.min(MAX_WAIT_SECONDS, FIRST_WAIT_SECONDS * 2 ** beyondFree);
    this.attempts.set(account, { count: count + 1, notBefore: now + waitSeconds * 1000 });
  }
}
