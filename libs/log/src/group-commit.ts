import type { Chunk } from './chunk.js';
import { LogUnavailable, SeqConflict } from './errors.js';
import type { Position } from './event-log.js';

/** Stores the chunks in one transaction, and gives each its position, or null for a conflict. */
export type Commit = (chunks: readonly Chunk[]) => Promise<(Position | null)[]>;

interface Waiting {
  readonly chunk: Chunk;
  readonly resolve: (position: Position) => void;
  readonly reject: (error: Error) => void;
}

const MAX_GROUP_BYTES = 4 * 1024 * 1024;
const MAX_GATHER_MS = 2;

/** Lets appends that wait together share one commit, and so one sync. A conflict fails only its own. */
export class GroupCommit {
  private readonly waiting: Waiting[] = [];
  private running: Promise<void> | undefined;
  private gathering: { readonly since: number; end(): void } | undefined;

  constructor(private readonly commit: Commit) {}

  append(chunk: Chunk): Promise<Position> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ chunk, resolve, reject });
      this.running ??= this.run();
      if (this.gathering && performance.now() - this.gathering.since > MAX_GATHER_MS) this.gathering.end();
    });
  }

  async drained(): Promise<void> {
    await this.running;
  }

  private async run(): Promise<void> {
    // Requests that arrived in the same turn of the event loop join the first group. A long turn is split,
    // or all writers would fall into step, and the store and this process would take turns at being idle.
    await new Promise<void>((end) => {
      this.gathering = { since: performance.now(), end };
      setImmediate(end);
    });
    this.gathering = undefined;
    while (this.waiting.length > 0) await this.settle(this.takeGroup());
    this.running = undefined;
  }

  private takeGroup(): Waiting[] {
    let count = 0;
    for (let bytes = 0; count < this.waiting.length && bytes < MAX_GROUP_BYTES; count++) {
      bytes += this.waiting[count]!.chunk.bytes.length;
    }
    return this.waiting.splice(0, count);
  }

  private async settle(group: readonly Waiting[]): Promise<void> {
    try {
      const positions = await this.commit(group.map(({ chunk }) => chunk));
      group.forEach(({ chunk, resolve, reject }, index) => {
        const position = positions[index];
        if (position == null) reject(new SeqConflict(chunk.stream, chunk.firstSeq));
        else resolve(position);
      });
    } catch (cause) {
      const error = new LogUnavailable(cause);
      for (const { reject } of group) reject(error);
    }
  }
}
