import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { type ChainEnd, type Chunk, EMPTY_CHAIN, NEWLINE, StoredEvent } from '@turnlog/log';

export const damaged = (name: string, cause: string): Error => new Error(`${name} is damaged: ${cause}.`);

/** Checks the chain of every stream as its chunks pass, and keeps only where each ends. */
export class Chains {
  readonly ends = new Map<string, ChainEnd>();
  eventCount = 0;

  /** `name` is that of the log or file, for messages. */
  constructor(private readonly name: string) {}

  endOf(stream: string): ChainEnd {
    return this.ends.get(stream) ?? EMPTY_CHAIN;
  }

  extend({ stream, firstSeq, lastSeq, bytes }: Chunk, onEvent?: (event: ChainEnd) => void): void {
    let end = this.endOf(stream);
    if (firstSeq !== end.seq + 1)
      throw damaged(this.name, `${stream} goes from seq ${end.seq} to seq ${firstSeq}`);
    for (let start = 0; end.seq < lastSeq || start < bytes.length;) {
      const newline = bytes.indexOf(NEWLINE, start);
      const next =
        newline > start && end.seq < lastSeq && eventIn(bytes.subarray(start, newline))?.chainedTo(end);
      if (!next) throw damaged(this.name, `the chain of ${stream} breaks at seq ${end.seq + 1}`);
      end = next;
      onEvent?.(end);
      start = newline + 1;
    }
    this.ends.set(stream, end);
    this.eventCount += lastSeq - firstSeq + 1;
  }

  /** Stands for every event: a line `stream seq hash` for each stream, in the order of their first events. */
  digest(): string {
    const digest = createHash('sha256');
    for (const [stream, { seq, hash }] of this.ends) digest.update(`${stream} ${seq} ${hash}\n`);
    return digest.digest('hex');
  }
}

function eventIn(line: Buffer): StoredEvent | undefined {
  try {
    return isUtf8(line) ? StoredEvent.parse(line.toString()) : undefined;
  } catch {
    return undefined;
  }
}
