import { randomUUID } from 'node:crypto';
import {
  type Chunk,
  type EventLog,
  type LogPage,
  type Position,
  readChunks,
  sessionStream,
} from '../../src/index.js';
import { Writer } from '../writer.js';

/** Where one log lives. It need not be empty: the suite writes to streams of its own. */
export interface LogStore {
  /** Every call gives another connection to the same log. */
  open(): Promise<EventLog>;
  destroy(): Promise<void>;
}

export const newWriter = () => new Writer(sessionStream(randomUUID()));

/** The lines of a chunk, which must be whole and be the seqs that it claims. */
export function linesOf({ bytes, firstSeq, lastSeq }: Chunk) {
  const lines = bytes.toString().split('\n');
  expect(lines.pop()).toBe('');
  expect(lines.map((line) => JSON.parse(line).seq)).toEqual(
    Array.from({ length: lastSeq - firstSeq + 1 }, (_, index) => firstSeq + index),
  );
  return lines;
}

/** Events with their streams, whichever way they were cut into chunks. */
export const entriesOf = (chunks: readonly Chunk[]) =>
  chunks.flatMap((chunk) => linesOf(chunk).map((line) => `${chunk.stream} ${line}`));

function expectProgress({ chunks, isEnd, position }: LogPage, after: Position) {
  const mayStay = isEnd && chunks.length === 0;
  expect(position).toBeGreaterThanOrEqual(mayStay ? after : after + 1n);
}

/** The log under test, and the ways to read it that hold on every store. */
export class Subject {
  log!: EventLog;
  private store!: LogStore;
  private readonly others: EventLog[] = [];

  async setUp(store: LogStore) {
    this.store = store;
    this.log = await store.open();
  }

  async reopen() {
    await this.log.close();
    this.log = await this.store.open();
  }

  /** The same log as another node has it. */
  async openAnother() {
    const other = await this.store.open();
    this.others.push(other);
    return other;
  }

  async tearDown() {
    for (const other of this.others.splice(0)) await other.close();
    await this.log.close();
    await this.store.destroy();
  }

  async linesIn(stream: string) {
    const lines: string[] = [];
    for await (const chunk of readChunks(this.log, stream, 0)) lines.push(...linesOf(chunk));
    return lines;
  }

  /** Pages up to the end. A page may be empty, and may hold any part of an append. */
  async follow(after: Position, maxBytes = 64 * 1024) {
    const pages = [];
    for (let position = after, isEnd = false; !isEnd;) {
      const page = await this.log.readAll(position, maxBytes);
      expectProgress(page, position);
      pages.push(page);
      ({ position, isEnd } = page);
    }
    const entries = entriesOf(pages.flatMap(({ chunks }) => chunks));
    return { pages, entries, position: pages.at(-1)!.position };
  }
}
