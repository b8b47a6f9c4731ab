import type pg from 'pg';
import { type Chunk, cutChunk, type Range } from '../chunk.js';
import { type LogPage, type Position, START } from '../event-log.js';
import type { Connections } from './connections.js';

type Listed = [stream: string, firstSeq: number, lastSeq: number, size: number];

// The driver passes even binary results through UTF-8. Lines and JSON survive that, and numbers would not.
const AS_BUFFERS = { binary: true, types: { getTypeParser: () => (bytes: Buffer) => bytes } };

const finite = (limit: number): number => Math.min(limit, Number.MAX_SAFE_INTEGER);

const LAST_POSITION = `SELECT coalesce(max(position), ${START}) AS position FROM turnlog.appends`;

/** The server picks and joins the rows itself, so a read is one round trip and one Buffer. */
export class PostgresReader {
  constructor(private readonly connections: Connections) {}

  async read(stream: string, range: Range): Promise<Chunk | null> {
    const { afterSeq, throughSeq = Infinity, maxBytes, keepNewest = false } = range;
    // No name with a NUL is stored, and the server would take one for an error.
    if (throughSeq <= afterSeq || stream.includes('\0')) return null;
    const found = await this.joined<[firstSeq: number, lastSeq: number]>({
      name: 'read_stream',
      text: 'SELECT * FROM turnlog.read_stream($1, $2, $3, $4, $5)',
      values: [stream, finite(afterSeq), finite(throughSeq), finite(maxBytes), keepNewest],
    });
    if (!found) return null;
    const [firstSeq, lastSeq] = found.listing;
    return cutChunk({ stream, firstSeq, lastSeq, bytes: found.bytes }, range);
  }

  async readAll(after: Position, maxBytes: number): Promise<LogPage> {
    const found = await this.joined<[position: string, isEnd: boolean, appends: Listed[]]>({
      name: 'read_all',
      text: 'SELECT * FROM turnlog.read_all($1, $2)',
      values: [after, finite(maxBytes)],
    });
    if (!found) return { chunks: [], position: after, isEnd: true };
    const [position, isEnd, appends] = found.listing;
    let offset = 0;
    const chunks = appends.map(([stream, firstSeq, lastSeq, size]) => {
      return { stream, firstSeq, lastSeq, bytes: found.bytes.subarray(offset, (offset += size)) };
    });
    return { chunks, position: BigInt(position), isEnd };
  }

  async end(): Promise<Position> {
    const [row] = await this.connections.query<{ position: string }>({ text: LAST_POSITION });
    return BigInt(row!.position);
  }

  private async joined<Listing>(
    statement: pg.QueryConfig,
  ): Promise<{ listing: Listing; bytes: Buffer } | null> {
    const [row] = await this.connections.query<{ listing: Buffer; joined: Buffer | null }>({
      ...statement,
      ...AS_BUFFERS,
    });
    const { listing, joined } = row!;
    return joined && { listing: JSON.parse(listing.toString()) as Listing, bytes: joined };
  }
}
