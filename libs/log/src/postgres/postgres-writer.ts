import { type Chunk, joinChunks } from '../chunk.js';
import type { Position } from '../event-log.js';
import { GroupCommit } from '../group-commit.js';
import type { Connections } from './connections.js';

/** Sends each group of appends as one statement. */
export class PostgresWriter {
  private commits = this.newQueue();

  constructor(
    private readonly connection: Connections,
    private readonly onCommit: () => void,
  ) {}

  append(chunk: Chunk): Promise<Position> {
    return this.commits.append(chunk);
  }

  async close(): Promise<void> {
    await this.commits.drained();
    await this.connection.close();
  }

  /** A group that fails takes those behind it along, which would else each wait out a timeout in turn. */
  private newQueue(): GroupCommit {
    let failure: unknown;
    return new GroupCommit(async (chunks) => {
      if (failure) throw failure;
      try {
        return await this.commit(chunks);
      } catch (error) {
        failure = error;
        this.commits = this.newQueue();
        throw error;
      }
    });
  }

  private async commit(chunks: readonly Chunk[]): Promise<(Position | null)[]> {
    const [row] = await this.connection.query<{ positions: (string | null)[] }>({
      name: 'append',
      text: 'CALL turnlog.append($1, $2, $3, $4, $5, NULL)',
      values: [
        chunks.map(({ stream }) => stream),
        chunks.map(({ firstSeq }) => firstSeq),
        chunks.map(({ lastSeq }) => lastSeq),
        chunks.map(({ bytes }) => bytes.length),
        // One Buffer travels as it is, where an array of them would go as hex.
        joinChunks(chunks),
      ],
    });
    this.onCommit();
    return row!.positions.map((position) => (position === null ? null : BigInt(position)));
  }
}
