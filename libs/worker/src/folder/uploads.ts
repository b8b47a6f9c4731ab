import type { SessionFiles } from '../agent.js';

/** Less than the time for which the server spares a blob that no checkpoint names. */
const SPARED_MS = 10 * 60_000;

/** Sends blobs, except those that the server is sure to have. */
export class Uploads {
  private named = new Set<string>();
  private readonly sentAt = new Map<string, number>();
  private readonly underWay = new Map<string, Promise<void>>();

  constructor(private readonly files: SessionFiles) {}

  has(sha256: string): boolean {
    return this.named.has(sha256) || Date.now() - (this.sentAt.get(sha256) ?? 0) < SPARED_MS;
  }

  async send(...[sha256, bytes, open]: Parameters<SessionFiles['put']>): Promise<void> {
    if (this.has(sha256)) return;
    const sending =
      this.underWay.get(sha256) ??
      this.files
        .put(sha256, bytes, open)
        .then(() => void this.sentAt.set(sha256, Date.now()))
        .finally(() => this.underWay.delete(sha256));
    this.underWay.set(sha256, sending);
    await sending;
  }

  /** If a checkpoint is not committed the worker lets the session go, so the last one taken is the one kept. */
  buildOn(manifest: string, blobs: readonly string[]): void {
    this.named = new Set(blobs).add(manifest);
    this.sentAt.clear();
  }
}
