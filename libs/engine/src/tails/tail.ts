import type { Session } from '@turnlog/domain';
import type { Chunk } from '@turnlog/log';

const MAX_RECENT_BYTES = 128 * 1024;
/** The most that a tail, or a reader of it, keeps while nothing happens. */
export const MAX_IDLE_BYTES = 8 * 1024;

/** The growing end of one session, shared by all on this node who wait for it. */
export class Tail {
  session: Session | undefined;
  /** Called at every advance. */
  readonly watchers = new Set<() => void>();
  /** The last few appends by their first seq. Readers that keep up share them; the rest read the log. */
  readonly recent = new Map<number, Chunk>();
  private recentBytes = 0;
  private caughtUpCount = 0;

  advance(session: Session, chunk?: Chunk): void {
    if (session.lastSeq <= (this.session?.lastSeq ?? 0)) return;
    this.session = session;
    if (chunk) this.remember(chunk);
    this.caughtUpCount = 0;
    for (const wake of this.watchers) wake();
  }

  /** Once every watcher waits for the next advance, none has a use for the earlier appends. */
  noteCaughtUp(): void {
    this.caughtUpCount++;
    this.trimIfIdle();
  }

  leave(watcher: () => void): void {
    this.watchers.delete(watcher);
    this.trimIfIdle();
  }

  /** One copy for all readers of the session's last event, which may be part of a larger buffer. */
  share(last: Chunk): Chunk {
    if (!this.recent.has(last.firstSeq)) this.remember({ ...last, bytes: Buffer.from(last.bytes) });
    return this.recent.get(last.firstSeq)!;
  }

  private remember(chunk: Chunk): void {
    this.recent.set(chunk.firstSeq, chunk);
    this.recentBytes += chunk.bytes.length;
    this.trimTo(MAX_RECENT_BYTES);
  }

  private trimIfIdle(): void {
    if (this.caughtUpCount < this.watchers.size) return;
    this.trimTo(0);
    if (this.recentBytes <= MAX_IDLE_BYTES) return;
    this.recent.clear();
    this.recentBytes = 0;
  }

  /** The newest always stays. */
  private trimTo(maxBytes: number): void {
    for (const [firstSeq, oldest] of this.recent) {
      if (this.recentBytes <= maxBytes || this.recent.size === 1) break;
      this.recent.delete(firstSeq);
      this.recentBytes -= oldest.bytes.length;
    }
  }
}
