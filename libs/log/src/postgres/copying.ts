/** Reads rows with a binary COPY: the one way that the driver passes on bytes without turning them into text. */
import pg from 'pg';

const HEADER_BYTES = 19;
const TRAILER_BYTES = 2;
const FIELD_COUNT_BYTES = 2;
const LENGTH_BYTES = 4;
const GROWTH_FACTOR = 8;

/** The fields of one row, to be taken in order. Valid only during the call that is given it. */
export class Fields {
  constructor(
    private readonly message: Buffer,
    private offset: number,
  ) {}

  bigint(): bigint {
    return this.message.readBigInt64BE(this.next());
  }

  text(): string {
    return this.message.toString('utf8', this.next(), this.offset);
  }

  /** The length of the next field. */
  get length(): number {
    return this.message.readInt32BE(this.offset);
  }

  copyTo(target: Buffer, targetStart: number): number {
    return this.message.copy(target, targetStart, this.next(), this.offset);
  }

  private next(): number {
    const start = this.offset + LENGTH_BYTES;
    this.offset = start + this.length;
    return start;
  }
}

export interface Copied<Row> {
  readonly rows: Row[];
  /** The last field of every row, joined. */
  readonly joined: Buffer;
}

/** `readRow` takes every field but the last. None may be null. */
export function copyOut<Row>(
  client: pg.ClientBase,
  select: string,
  expectedBytes: number,
  readRow: (fields: Fields) => Row,
): Promise<Copied<Row>> {
  const rows: Row[] = [];
  let joined = Buffer.alloc(0);
  let size = 0;

  // The server sends a message for each row, the first with the header before it, and then the trailer.
  const handleCopyData = ({ chunk: message }: { chunk: Buffer }): void => {
    const start = rows.length === 0 ? HEADER_BYTES : 0;
    if (message.length === start + TRAILER_BYTES) return;
    const fields = new Fields(message, start + FIELD_COUNT_BYTES);
    rows.push(readRow(fields));

    const needed = size + fields.length;
    if (needed > joined.length) {
      const larger = Buffer.allocUnsafe(Math.min(needed * GROWTH_FACTOR, needed + expectedBytes));
      joined.copy(larger, 0, 0, size);
      joined = larger;
    }
    size += fields.copyTo(joined, size);
  };

  return new Promise((resolve, reject) => {
    const query = new pg.Query(`COPY (${select}) TO STDOUT (FORMAT binary)`, (error) =>
      error ? reject(error) : resolve({ rows, joined: joined.subarray(0, size) }),
    );
    client.query(Object.assign(query, { handleCopyData }));
  });
}
