import type Database from 'libsql';
import { type Chunk, cutChunk, type Range } from '../chunk.js';
import { type LogPage, type Position, START } from '../event-log.js';
import { MIN_LINE_BYTES } from '../line.js';

/** A range that proves too large is narrowed a little further than its average line suggests. */
const NARROWING_MARGIN = 0.97;
const MIN_ROWS_TO_LIST = 64;

// The appends that hold seqs ?2 to ?3. The one that holds ?3 can end after it.
const IN_RANGE = `
  FROM appends WHERE stream = ?1 AND last_seq >= ?2
  AND last_seq <= coalesce((SELECT min(last_seq) FROM appends WHERE stream = ?1 AND last_seq >= ?3), ?3)`;
const AFTER_POSITION = 'FROM appends WHERE position > ?1 ORDER BY position LIMIT ?2';

/** `innerBytes` leaves out the two appends that can reach beyond the range. */
type Measure = [rowCount: number, bytes: number, innerBytes: number, firstSeq: number, lastSeq: number];

/** SQLite measures and joins the rows itself: one call and one Buffer, where a row at a time costs five times more. */
export class SqliteReader {
  private readonly measureRange: Database.Statement;
  private readonly joinRange: Database.Statement;
  private readonly listAfter: Database.Statement;
  private readonly joinAfter: Database.Statement;
  private readonly lastPosition: Database.Statement;
  /** Follows how many rows filled the last page, since listing a row that does not fit is wasted. */
  private rowsToList = 1024;

  constructor(db: Database.Database) {
    const prepare = (sql: string): Database.Statement => db.prepare(sql).raw();
    const join = (rows: string): Database.Statement =>
      prepare(`SELECT CAST(group_concat(lines, '') AS BLOB) FROM (SELECT lines ${rows})`);

    db.exec('PRAGMA cache_size = -8192');
    this.measureRange = prepare(`
      SELECT count(*), sum(size), sum(size * (first_seq >= ?2 AND last_seq <= ?3)),
        min(first_seq), max(last_seq) ${IN_RANGE}`);
    this.joinRange = join(`${IN_RANGE} ORDER BY last_seq`);
    this.listAfter = prepare(`
      SELECT json_group_array(json_array(position, stream, first_seq, last_seq, size))
      FROM (SELECT position, stream, first_seq, last_seq, size ${AFTER_POSITION})`);
    this.joinAfter = join(AFTER_POSITION);
    this.lastPosition = prepare('SELECT max(position) FROM appends');
  }

  read(stream: string, range: Range): Chunk | null {
    const { afterSeq, throughSeq = Infinity, maxBytes, keepNewest } = range;
    let count = Math.min(throughSeq - afterSeq, Math.ceil(maxBytes / MIN_LINE_BYTES) || 1);
    while (count > 0) {
      const from = keepNewest ? throughSeq - count + 1 : afterSeq + 1;
      const [rowCount, size, innerSize, firstSeq, lastSeq] = this.measureRange.get([
        stream,
        from,
        from + count - 1,
      ]) as Measure;
      if (rowCount === 0) break;
      if (innerSize <= maxBytes || rowCount <= 2) {
        const [bytes] = this.joinRange.get([stream, from, Math.min(from + count - 1, lastSeq)]) as [Buffer];
        return cutChunk({ stream, firstSeq, lastSeq, bytes }, range);
      }
      const share = (NARROWING_MARGIN * maxBytes) / size;
      count = Math.max(1, Math.floor(Math.min(count, lastSeq - firstSeq + 1) * share));
    }
    return null;
  }

  readAll(after: Position, maxBytes: number, through?: Position): LogPage {
    const rowLimit = this.rowsToList;
    const [list] = this.listAfter.get([after, rowLimit]) as [string];
    const rows = JSON.parse(list) as [number, string, number, number, number][];
    const listed = through === undefined ? rows : rows.filter(([position]) => position <= through);
    if (listed.length === 0) return { chunks: [], position: after, isEnd: true };

    let count = 0;
    for (let size = 0; count < listed.length && size < maxBytes; count++) size += listed[count]![4];
    if (count < listed.length || count === rowLimit)
      this.rowsToList = Math.max(MIN_ROWS_TO_LIST, Math.ceil(count * 1.5));
    const [joined] = this.joinAfter.get([after, count]) as [Buffer];
    let offset = 0;
    const chunks = listed.slice(0, count).map(([, stream, firstSeq, lastSeq, size]) => {
      return { stream, firstSeq, lastSeq, bytes: joined.subarray(offset, (offset += size)) };
    });
    return {
      chunks,
      position: BigInt(listed[count - 1]![0]),
      isEnd: count === listed.length && count < rowLimit,
    };
  }

  end(): Position {
    const [position] = this.lastPosition.get([]) as [number | null];
    return position === null ? START : BigInt(position);
  }
}
