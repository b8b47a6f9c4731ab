/** The line format. An event is the same bytes in the store and on the wire, chained to the one before. */
import { hash } from 'node:crypto';

/** Marks the last event of a request that carried an `Idempotency-Key`. */
export interface IdempotencyStamp {
  /** Digest of the caller, the route and the key. */
  readonly key: string;
  /** Digest of the request. */
  readonly request: string;
  readonly firstSeq: number;
}

/** The members before `hash`, in the order of the line. */
export interface Head {
  readonly id: string;
  readonly sessionId: string;
  readonly seq: number;
  readonly type: string;
  readonly v: number;
  readonly actor: { readonly kind: string; readonly id: string };
  readonly by: string;
  readonly turnId: string | null;
  readonly createdAt: string;
  readonly batch?: number;
  readonly idempotency?: IdempotencyStamp;
}

const BEFORE_HASH = ',"hash":"';
const BEFORE_PAYLOAD = '","payload":';
const HASH_LENGTH = 64;
const BEFORE_HASH_BYTES = Buffer.from(BEFORE_HASH);
const LINE_END = 0x0a;

function chainHash(previousHash: string, headText: string, payloadJson: string): string {
  return hash('sha256', previousHash + headText + hash('sha256', payloadJson));
}

/** The hash on the last line of some NDJSON, with no parsing. It is a copy, so it does not keep the bytes alive. */
export function lastHashIn(lines: Buffer): string {
  const lineStart = lines.lastIndexOf(LINE_END, -2) + 1;
  const hashStart = lines.indexOf(BEFORE_HASH_BYTES, lineStart) + BEFORE_HASH.length;
  return lines.toString('latin1', hashStart, hashStart + HASH_LENGTH);
}

/** One event: its line, its head, and a payload that is parsed only if someone reads it. */
export class StoredEvent {
  readonly sessionId: string;
  readonly seq: number;
  readonly type: string;
  readonly v: number;
  readonly by: string;
  readonly turnId: string | null;
  readonly createdAt: string;
  readonly batch: number | undefined;

  private constructor(
    readonly line: string,
    readonly head: Head,
    readonly hash: string,
    readonly payloadJson: string,
  ) {
    this.sessionId = head.sessionId;
    this.seq = head.seq;
    this.type = head.type;
    this.v = head.v;
    this.by = head.by;
    this.turnId = head.turnId;
    this.createdAt = head.createdAt;
    this.batch = head.batch;
  }

  /** `payloadJson` has no whitespace between tokens. `previousHash` is empty before seq 1. */
  static seal(head: Head, payloadJson: string, previousHash: string): StoredEvent {
    const headText = JSON.stringify(head).slice(0, -1);
    const ownHash = chainHash(previousHash, headText, payloadJson);
    const line = `${headText}${BEFORE_HASH}${ownHash}${BEFORE_PAYLOAD}${payloadJson}}`;
    return new StoredEvent(line, head, ownHash, payloadJson);
  }

  static parse(line: string): StoredEvent {
    // A quote inside a string is escaped and no key of the head is named `hash`, so the first match is it.
    const headEnd = line.indexOf(BEFORE_HASH);
    const hashStart = headEnd + BEFORE_HASH.length;
    const hashEnd = hashStart + HASH_LENGTH;
    const head = JSON.parse(`${line.slice(0, headEnd)}}`) as Head;
    return new StoredEvent(
      line,
      head,
      line.slice(hashStart, hashEnd),
      line.slice(hashEnd + BEFORE_PAYLOAD.length, -1),
    );
  }

  /**
   * Its hash, if the line is exactly what was sealed after `previousHash`.
   * That is a string of its own, where `hash` is a slice that keeps the whole line alive.
   */
  verifiedHash(previousHash: string): string | undefined {
    const { line } = this;
    const headEnd = line.indexOf(BEFORE_HASH);
    // The hash leaves out the punctuation around the payload.
    if (!line.startsWith(BEFORE_PAYLOAD, headEnd + BEFORE_HASH.length + HASH_LENGTH) || !line.endsWith('}'))
      return undefined;
    const ownHash = chainHash(previousHash, line.slice(0, headEnd), this.payloadJson);
    return ownHash === this.hash ? ownHash : undefined;
  }

  get payload(): unknown {
    return JSON.parse(this.payloadJson);
  }

  get payloadBytes(): number {
    return Buffer.byteLength(this.payloadJson);
  }

  /** Its share of `MAX_APPEND_BYTES`. EventStoreDB counts the type twice on top of the data. */
  get storedBytes(): number {
    return Buffer.byteLength(this.line) + 2 * this.type.length;
  }
}
