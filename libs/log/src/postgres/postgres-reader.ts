import pg from 'pg';
import { type Chunk, cutChunk, type Range } from '../chunk.js';
import { type LogPage, type Position, START } from '../event-log.js';
import type { Connections } from './connections.js';
import { copyOut } from './copying.js';

const LAST_POSITION = `SELECT coalesce(max(position), ${START}) AS position FROM turnlog.appends`;

const finite = (limit: number): number => Math.min(limit, Number.MAX_SAFE_INTEGER);

/** The server picks the rows that fit, so a read is one round trip. COPY takes no parameters. */
export class PostgresReader {
  constructor(private readonly connections: Connections) {}

  async read(stream: string, range: Range): Promise<Chunk | null> {
    const { afterSeq, throughSeq = Infinity, maxBytes, keepNewest = false } = range;
    // No name with a NUL is stored, and the server would take one for an error.
    if (throughSeq <= afterSeq || stream.includes('\0')) return null;
    const limits = [afterSeq, throughSeq, maxBytes].map(finite).join();
    const select = `
      SELECT first_seq, last_seq, lines
      FROM turnlog.read_stream(${pg.escapeLiteral(stream)}, ${limits}, ${keepNewest})`;
    const { rows, joined } = await this.connections.use((client) =>
      copyOut(client, select, maxBytes, (fields) => ({ first: fields.bigint(), last: fields.bigint() })),
    );
    if (rows.length === 0) return null;
    const [firstSeq, lastSeq] = [Number(rows[0]!.first), Number(rows.at(-1)!.last)];
    return cutChunk({ stream, firstSeq, lastSeq, bytes: joined }, range);
  }

  async readAll(after: Position, maxBytes: number, through?: Position): Promise<LogPage> {
    const select = `
      SELECT position, stream, first_seq, last_seq, lines FROM turnlog.read_all(${after}, ${finite(maxBytes)})
      ${through === undefined ? '' : `WHERE position <= ${through}`}`;
    const { rows, joined } = await this.connections.use((client) =>
      copyOut(client, select, maxBytes, (fields) => ({
        position: fields.bigint(),
        stream: fields.text(),
        firstSeq: Number(fields.bigint()),
        lastSeq: Number(fields.bigint()),
        size: fields.length,
      })),
    );
    let offset = 0;
    const chunks = rows.map(({ stream, firstSeq, lastSeq, size }) => {
      return { stream, firstSeq, lastSeq, bytes: joined.subarray(offset, (offset += size)) };
    });
    const last = rows.at(-1);
    return { chunks, position: last?.position ?? after, isEnd: !last || joined.length < maxBytes };
  }

  async end(): Promise<Position> {
    const [row] = await this.connections.query<{ position: string }>({ text: LAST_POSITION });
    return BigInt(row!.position);
  }
}
