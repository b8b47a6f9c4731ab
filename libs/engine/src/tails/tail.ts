import type { Session } from '@turnlog/domain';
import type { Chunk } from '@turnlog/log';

const MAX_RECENT_BYTES = 128 * 1024;

/** The growing end of one session, shared by all on this node who wait for it. */
export class Tail {
  session: Session | undefined;
  /** Called at every advance. */
  readonly watchers = new Set<() => void>();
  /** The last few appends by their first seq. Readers that keep up share them; the rest read the log. */
  readonly recent = new Map<number, Chunk>();
  private recentBytes = 0;

  advance(session: Session, chunk?: Chunk): void {
    if (session.lastSeq <= (this.session?.lastSeq ?? 0)) return;
    this.session = session;
    if (chunk) this.remember(chunk);
    for (const wake of this.watchers) wake();
  }

  private remember(chunk: Chunk): void {
    for (const [firstSeq, oldest] of this.recent) {
      if (this.recentBytes + chunk.bytes.length <= MAX_RECENT_BYTES) break;
      this.recent.delete(firstSeq);
      this.recentBytes -= oldest.bytes.length;
    }
    this.recent.set(chunk.firstSeq, chunk);
    this.recentBytes += chunk.bytes.length;
  }
}
