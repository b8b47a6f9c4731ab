import { Injectable } from '@nestjs/common';
import { type Caller, callerOfKey, callerOfLogin } from '@turnlog/domain';
import { WorkspaceStore } from '../workspace/workspace-store.js';
import { secretDigest } from './secrets.js';

// A revocation must hold everywhere within 2 s, so no answer rests on anything older. Under load a read
// starts well before that, and no request waits for it.
const TRUST_MS = 1500;
const READ_AHEAD_MS = 750;

/** Finds who a key or a login token belongs to. */
@Injectable()
export class Authenticator {
  private readonly callers = new Map<string, Caller>();
  private version = 0;
  private isReadingAhead = false;

  constructor(private readonly store: WorkspaceStore) {}

  /** The hot path, from memory alone. Undefined says only that `confirm` must be asked. */
  recognise(secret: string): Caller | undefined {
    const age = performance.now() - this.store.currentAsOf;
    if (age > TRUST_MS) return undefined;
    if (age > READ_AHEAD_MS) void this.readAhead();
    return this.lookUp(secret);
  }

  /** While this is the same, and not undefined, every caller that was recognised still would be. */
  get currentVersion(): number | undefined {
    return performance.now() - this.store.currentAsOf > TRUST_MS ? undefined : this.store.version;
  }

  /** Asks the log first, since another node may just have issued the secret. If the log is down it fails, closed. */
  async confirm(secret: string): Promise<Caller | undefined> {
    await this.store.refresh();
    return this.lookUp(secret);
  }

  /** As of the last read of the log. */
  lookUp(secret: string): Caller | undefined {
    const { workspace, credentials, version } = this.store;
    if (version !== this.version) this.callers.clear();
    this.version = version;

    const digest = secretDigest(secret);
    const login = credentials.state.loginsByHash.get(digest);
    if (login && Date.parse(login.expires_at) <= Date.now()) return undefined;
    const known = this.callers.get(digest);
    if (known) return known;

    const caller = login
      ? callerOfLogin(workspace.state, login.id, login.user_id)
      : callerOfKey(workspace.state, credentials.state.keyIdsByHash.get(digest) ?? '');
    if (caller) this.callers.set(digest, caller);
    return caller;
  }

  private async readAhead(): Promise<void> {
    if (this.isReadingAhead) return;
    this.isReadingAhead = true;
    await this.store.refresh().catch(() => {});
    this.isReadingAhead = false;
  }
}
