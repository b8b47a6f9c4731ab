import type { SessionFiles } from '../agent.js';

/** Sends blobs, except those that the server keeps: the last checkpoint's, and all that were sent since. */
export class Uploads {
  private kept = new Set<string>();
  private readonly underWay = new Map<string, Promise<void>>();

  constructor(private readonly files: SessionFiles) {}

  has(sha256: string): boolean {
    return this.kept.has(sha256);
  }

  async send(...[sha256, bytes, open]: Parameters<SessionFiles['put']>): Promise<void> {
    if (this.has(sha256)) return;
    const sending =
      this.underWay.get(sha256) ??
      this.files
        .put(sha256, bytes, open)
        .then(() => void this.kept.add(sha256))
        .finally(() => this.underWay.delete(sha256));
    this.underWay.set(sha256, sending);
    await sending;
  }

  /** If a checkpoint is not committed the worker lets the session go, so the last one taken is the one kept. */
  buildOn(manifest: string, blobs: readonly string[]): void {
    this.kept = new Set(blobs).add(manifest);
  }
}
