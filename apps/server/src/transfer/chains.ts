import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { type Chunk, NEWLINE, StoredEvent } from '@turnlog/log';

export interface StreamEnd {
  readonly seq: number;
  readonly hash: string;
}

const NO_EVENTS: StreamEnd = { seq: 0, hash: '' };

export const damaged = (name: string, cause: string): Error => new Error(`${name} is damaged: ${cause}.`);

/** Checks the chain of every stream as its chunks pass, and keeps only where each ends. */
export class Chains {
  readonly ends = new Map<string, StreamEnd>();
  eventCount = 0;

  /** `name` is that of the log or file, for messages. */
  constructor(private readonly name: string) {}

  endOf(stream: string): StreamEnd {
    return this.ends.get(stream) ?? NO_EVENTS;
  }

  extend({ stream, firstSeq, lastSeq, bytes }: Chunk, onEvent?: (event: StreamEnd) => void): void {
    let { seq, hash } = this.endOf(stream);
    if (firstSeq !== seq + 1) throw damaged(this.name, `${stream} goes from seq ${seq} to seq ${firstSeq}`);
    for (let start = 0; seq < lastSeq || start < bytes.length;) {
      const end = bytes.indexOf(NEWLINE, start);
      seq++;
      const ownHash = end > start && seq <= lastSeq && hashOf(bytes.subarray(start, end), seq, hash);
      if (!ownHash) throw damaged(this.name, `the chain of ${stream} breaks at seq ${seq}`);
      hash = ownHash;
      onEvent?.({ seq, hash });
      start = end + 1;
    }
    this.ends.set(stream, { seq, hash });
    this.eventCount += lastSeq - firstSeq + 1;
  }

  /** Stands for every event: a line `stream seq hash` for each stream, in the order of their first events. */
  digest(): string {
    const digest = createHash('sha256');
    for (const [stream, { seq, hash }] of this.ends) digest.update(`${stream} ${seq} ${hash}\n`);
    return digest.digest('hex');
  }
}

/** The line's own hash, if it is the event with that seq and follows `previousHash`. */
function hashOf(line: Buffer, seq: number, previousHash: string): string | undefined {
  try {
    const event = StoredEvent.parse(line.toString());
    return event.seq === seq && isUtf8(line) ? event.verifiedHash(previousHash) : undefined;
  } catch {
    return undefined;
  }
}
