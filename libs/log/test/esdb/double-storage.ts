export interface Proposal {
  id: string;
  type: string;
  contentType: string;
  data: Uint8Array;
}

export interface Recorded extends Proposal {
  stream: string;
  revision: bigint;
  position: bigint;
}

/** The revision of a tombstone, and the `$tb` of a soft delete. */
export const DELETED = 2n ** 63n - 1n;
export const NO_STREAM = -1n;

const RECORD_OVERHEAD = 90;
const SYSTEM_EVENT_EVERY = 7;

export const jsonProposal = (type: string, json: string): Proposal => ({
  id: crypto.randomUUID(),
  type,
  contentType: 'application/json',
  data: Buffer.from(json),
});

/** What an EventStoreDB server stores, and its rules for appends, truncation and deletion. */
export class Storage {
  readonly all: Recorded[] = [];
  readonly listeners = new Set<() => void>();
  private readonly streams = new Map<string, Recorded[]>();
  private readonly truncations = new Map<string, bigint>();
  /** Positions are byte offsets, and the first record is no event. */
  private nextPosition = 143n;
  private appendCount = 0;

  constructor() {
    this.write('$user-admin', [jsonProposal('$UserCreated', '{}')]);
  }

  get endPosition() {
    return this.nextPosition;
  }

  lastRevision(stream: string) {
    return this.streams.get(stream)?.at(-1)?.revision ?? NO_STREAM;
  }

  isTombstoned(stream: string) {
    return this.lastRevision(stream) === DELETED;
  }

  /** Undefined for a stream that reads as missing. */
  visibleEvents(stream: string) {
    const before = this.truncations.get(stream) ?? 0n;
    if (before === DELETED) return undefined;
    const events = this.streams.get(stream);
    return before === 0n ? events : events?.slice(Number(before));
  }

  /** The append's last event, or undefined for a conflict. Only ids tell a resend. */
  append(stream: string, expected: bigint | 'any', proposals: Proposal[]) {
    const last = this.lastRevision(stream);
    const isSoftDeleted = this.truncations.get(stream) === DELETED;
    if (expected === 'any' || expected === last || (expected === NO_STREAM && isSoftDeleted)) {
      const written = this.write(stream, proposals);
      if (isSoftDeleted) this.setMetadata(stream, `{"$tb":${last + 1n}}`);
      if (++this.appendCount % SYSTEM_EVENT_EVERY === 0)
        this.write('$stats-127.0.0.1:2113', [jsonProposal('$statsCollected', '{}')]);
      return written;
    }
    const first = Number(expected) + 1;
    const stored = this.streams.get(stream)?.slice(first, first + proposals.length) ?? [];
    return proposals.every(({ id }, index) => stored[index]?.id === id) ? stored.at(-1) : undefined;
  }

  softDelete(stream: string) {
    return this.setMetadata(stream, `{"$tb":${DELETED}}`);
  }

  tombstone(stream: string) {
    const event = this.write(stream, [jsonProposal('$streamDeleted', '')]);
    event.revision = DELETED;
    return event;
  }

  /** The index of the first event at or after a position. */
  indexAt(position: bigint) {
    let [low, high] = [0, this.all.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.all[middle].position < position) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  isInsideRecord(position: bigint) {
    return (
      position > 0n && position < this.nextPosition && this.all[this.indexAt(position)]?.position !== position
    );
  }

  private setMetadata(stream: string, json: string) {
    return this.write(`$$${stream}`, [jsonProposal('$metadata', json)]);
  }

  private write(stream: string, proposals: Proposal[]) {
    const events = this.streams.get(stream) ?? [];
    this.streams.set(stream, events);
    for (const proposal of proposals) {
      const event = { ...proposal, stream, revision: BigInt(events.length), position: this.nextPosition };
      this.nextPosition += BigInt(RECORD_OVERHEAD + proposal.data.length);
      events.push(event);
      this.all.push(event);
      if (stream.startsWith('$$')) {
        const before = /"\$tb":(\d+)/.exec(Buffer.from(proposal.data).toString())?.[1];
        this.truncations.set(stream.slice(2), BigInt(before ?? 0));
      }
    }
    queueMicrotask(() => this.listeners.forEach((listener) => listener()));
    return events.at(-1)!;
  }
}
