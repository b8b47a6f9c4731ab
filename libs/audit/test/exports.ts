import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { eventId, StoredEvent } from '@turnlog/log';
import { Finding, manifestPieces } from '../src/index.js';

export const IDS = ['workspace', '01ARZ3NDEKTSV4RRFFQ69G5FAA', '01ARZ3NDEKTSV4RRFFQ69G5FAB'];

export function sealAfter(previous: StoredEvent | undefined, sessionId: string, payload: string) {
  const seq = (previous?.seq ?? 0) + 1;
  const head = {
    id: eventId('01ARZ3NDEKTSV4RRFF', seq),
    sessionId,
    seq,
    type: 'note',
    v: 1,
    actor: { kind: 'user', id: 'u' },
    by: 'system',
    turnId: null,
    createdAt: '2027-01-02T10:00:00.000Z',
  };
  return StoredEvent.seal(head, payload, previous?.hash ?? '');
}

/** One event for each item of `order`, in the stream with that index in `IDS`. */
export function history(order: number[], payloadOf = (n: number) => `{"n":${n},"text":"é\uFFFD\u2028"}`) {
  const last: StoredEvent[] = [];
  return order.map((stream, n) => (last[stream] = sealAfter(last[stream], IDS[stream], payloadOf(n))));
}

export function manifestOf(events: StoredEvent[], origin = {}) {
  const ends = new Map(
    events.map(({ sessionId, seq, hash }) => [sessionId, { sessionId, lastSeq: seq, hash }]),
  );
  const facts = { logId: 'LOG', exportedAt: '2027-01-02T11:00:00.000Z', sessionId: null, ...origin };
  return [...manifestPieces(facts, [...ends.values()])].join('').trimEnd();
}

export const linesOf = (events: StoredEvent[], origin = {}) => [
  ...events.map(({ line }) => line),
  manifestOf(events, origin),
];

export const textOf = (lines: string[]) => `${lines.join('\n')}\n`;

/** A folder for the enclosing suite. */
export function useFiles() {
  const folder = mkdtempSync(join(tmpdir(), 'turnlog-audit-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  let count = 0;
  const newPath = () => join(folder, `${++count}.ndjson`);
  function save(content: string[] | string | Buffer) {
    const path = newPath();
    writeFileSync(path, Array.isArray(content) ? textOf(content) : content);
    return path;
  }
  return { folder, newPath, save };
}

export async function findingOf(check: Promise<unknown>) {
  const error = await check.then(
    () => new Error('It verified.'),
    (thrown) => thrown,
  );
  if (!(error instanceof Finding)) throw error;
  return { kind: error.kind, message: error.message, ...error.place };
}
