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

/** How far a stream's chain has come. */
export interface ChainEnd {
  readonly seq: number;
  readonly hash: string;
}

export const EMPTY_CHAIN: ChainEnd = { seq: 0, hash: '' };

export const NEWLINE = 0x0a;
/** No line is shorter, which bounds the events that can fit in a number of bytes. */
export const MIN_LINE_BYTES = 200;

const BEFORE_HASH = ',"hash":"';
const BEFORE_HASH_BYTES = Buffer.from(BEFORE_HASH);
const BEFORE_PAYLOAD = '","payload":';
const HASH_LENGTH = 64;
const FRAME_BYTES = BEFORE_HASH.length + HASH_LENGTH + BEFORE_PAYLOAD.length + '}'.length;

const likenessIn = (headText: string): string => headText.slice(headText.indexOf(',"type":'));

function chainHash(previousHash: string, headText: string, payloadJson: string): string {
  return hash('sha256', previousHash + headText + hash('sha256', payloadJson));
}

/** The hash on the last line of some NDJSON, with no parsing. It is a copy, so it does not keep the bytes alive. */
export function lastHashIn(lines: Buffer): string {
  const lineStart = lines.lastIndexOf(NEWLINE, -2) + 1;
  const hashStart = lines.indexOf(BEFORE_HASH_BYTES, lineStart) + BEFORE_HASH.length;
  return lines.toString('latin1', hashStart, hashStart + HASH_LENGTH);
}

/** One event: its line, and a head and a payload that are parsed only if someone reads them. */
export class StoredEvent {
  readonly sessionId: string;
  readonly type: string;
  readonly v: number;
  readonly by: string;
  readonly turnId: string | null;
  readonly createdAt: string;
  readonly batch: number | undefined;
  readonly idempotency: IdempotencyStamp | undefined;
  private knownPayloadBytes = -1;

  private constructor(
    readonly line: string,
    readonly seq: number,
    /** Its own head, or an earlier event's that differs from it only in the id and the seq. */
    private readonly likeness: Head,
    /** The text of what the two share, from the `type` on. */
    private readonly likenessText: string,
    private readonly headText: string,
    readonly hash: string,
    readonly payloadJson: string,
  ) {
    this.sessionId = likeness.sessionId;
    this.type = likeness.type;
    this.v = likeness.v;
    this.by = likeness.by;
    this.turnId = likeness.turnId;
    this.createdAt = likeness.createdAt;
    this.batch = likeness.batch;
    this.idempotency = likeness.idempotency;
  }

  /** `payloadJson` has no whitespace between tokens. `previousHash` is empty before seq 1. */
  static seal(head: Head, payloadJson: string, previousHash: string): StoredEvent {
    const headText = JSON.stringify(head).slice(0, -1);
    return StoredEvent.of(head.seq, head, likenessIn(headText), headText, payloadJson, previousHash);
  }

  /** The next event of the stream, whose head differs from this one's only in its id and seq. */
  sealLike(id: string, payloadJson: string): StoredEvent {
    const { likeness, likenessText, seq } = this;
    const headText = `{"id":"${id}","sessionId":"${likeness.sessionId}","seq":${seq + 1}${likenessText}`;
    return StoredEvent.of(seq + 1, likeness, likenessText, headText, payloadJson, this.hash);
  }

  private static of(
    seq: number,
    likeness: Head,
    likenessText: string,
    headText: string,
    payloadJson: string,
    previousHash: string,
  ): StoredEvent {
    const ownHash = chainHash(previousHash, headText, payloadJson);
    const line = `${headText}${BEFORE_HASH}${ownHash}${BEFORE_PAYLOAD}${payloadJson}}`;
    return new StoredEvent(line, seq, likeness, likenessText, headText, ownHash, payloadJson);
  }

  /** `previous` is the event before it in its stream. If the two are alike, no JSON is parsed. */
  static parse(line: string, previous?: StoredEvent): StoredEvent {
    // A quote inside a string is escaped and no key of the head is named `hash`, so the first match is it.
    const headEnd = line.indexOf(BEFORE_HASH);
    const hashStart = headEnd + BEFORE_HASH.length;
    const hashEnd = hashStart + HASH_LENGTH;
    const headText = line.slice(0, headEnd);
    const ownHash = line.slice(hashStart, hashEnd);
    const payloadJson = line.slice(hashEnd + BEFORE_PAYLOAD.length, -1);
    const likenessText = likenessIn(headText);
    if (likenessText === previous?.likenessText)
      return new StoredEvent(
        line,
        previous.seq + 1,
        previous.likeness,
        likenessText,
        headText,
        ownHash,
        payloadJson,
      );
    const head = JSON.parse(`${headText}}`) as Head;
    return new StoredEvent(line, head.seq, head, likenessText, headText, ownHash, payloadJson);
  }

  get head(): Head {
    return this.likeness.seq === this.seq ? this.likeness : (JSON.parse(`${this.headText}}`) as Head);
  }

  /**
   * The one check of a chain: its new end, if this is its next event and the line is exactly what was sealed.
   * The hash in it is a string of its own, where `hash` is a slice that keeps the whole line alive.
   */
  chainedTo(end: ChainEnd): ChainEnd | undefined {
    const { line, headText, seq } = this;
    if (seq !== end.seq + 1) return undefined;
    // The hash leaves out the punctuation around the payload.
    if (
      !line.startsWith(BEFORE_PAYLOAD, headText.length + BEFORE_HASH.length + HASH_LENGTH) ||
      !line.endsWith('}')
    )
      return undefined;
    const ownHash = chainHash(end.hash, headText, this.payloadJson);
    return ownHash === this.hash ? { seq, hash: ownHash } : undefined;
  }

  get payload(): unknown {
    return JSON.parse(this.payloadJson);
  }

  get payloadBytes(): number {
    if (this.knownPayloadBytes < 0) this.knownPayloadBytes = Buffer.byteLength(this.payloadJson);
    return this.knownPayloadBytes;
  }

  /** Its share of `MAX_APPEND_BYTES`. EventStoreDB counts the type twice on top of the data. */
  get storedBytes(): number {
    return Buffer.byteLength(this.headText) + FRAME_BYTES + this.payloadBytes + 2 * this.type.length;
  }
}
