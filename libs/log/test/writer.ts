import { type Chunk, eventId, eventIdPrefix, type Head, StoredEvent, chunkOf } from '../src/index.js';

const TIME = '2027-01-02T10:00:00.000Z';

export function headOf(seq: number, members: Partial<Head> = {}): Head {
  return {
    id: eventId(eventIdPrefix(Date.parse(TIME)), seq),
    sessionId: '01JGZ8K3M0AAAAAAAAAAAAAAAA',
    seq,
    type: 'note',
    v: 1,
    actor: { kind: 'user', id: 'u' },
    by: 'system',
    turnId: null,
    createdAt: TIME,
    ...members,
  };
}

export const textPayload = (length: number, character = 'x') => `{"text":"${character.repeat(length)}"}`;

/** Makes the consecutive chunks of one stream. No two writers make the same event ids. */
export class Writer {
  readonly events: StoredEvent[] = [];

  constructor(readonly stream: string) {}

  /** The next chunk: that many small events, or one event for each payload. */
  next(payloads: number | string[] = 1): Chunk {
    const before = this.events.length;
    for (const payload of typeof payloads === 'number' ? Array(payloads).fill('{}') : payloads) {
      const head = headOf(this.events.length + 1);
      this.events.push(StoredEvent.seal(head, payload, this.events.at(-1)?.hash ?? ''));
    }
    return chunkOf(this.stream, this.events.slice(before));
  }

  /** Another writer that has seen the first events of this one. */
  rival(seenCount = this.events.length) {
    const rival = new Writer(this.stream);
    rival.events.push(...this.events.slice(0, seenCount));
    return rival;
  }

  get lines() {
    return this.events.map(({ line }) => line);
  }
}
