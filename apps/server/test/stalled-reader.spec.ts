import { execFileSync } from 'node:child_process';
import { NO_WORKER, note, range, useServer } from './support/api.js';
import { type EventStream, idsOf } from './support/event-stream.js';
import { anyStore } from './support/stores.js';

const EVENTS = 20_000;
const EVENT_BYTES = 10_000;
const BATCH = 50;

describe.each(anyStore)('a reader that stops reading, on $name', (store) => {
  const api = useServer(store, NO_WORKER);
  const residentBytes = () =>
    1024 *
    Number(execFileSync('ps', ['-o', 'rss=', '-p', String(api.server.process.pid)], { encoding: 'utf8' }));

  async function expectBatch(stream: EventStream, index: number) {
    const frames = await stream.take(BATCH);
    expect(idsOf(frames)).toEqual(range(2 + index * BATCH, 1 + (index + 1) * BATCH));
    expect(frames.every(({ data }) => JSON.parse(data).payload.text.length === EVENT_BYTES)).toBe(true);
  }

  it('costs bounded memory, holds up no other reader, and catches up later', async () => {
    const session = await api.openSession();
    const path = `${session.v1}/events?afterSeq=1`;
    const [stalled, healthy] = [await api.stream(path), await api.stream(path)];
    const body = JSON.stringify(Array(BATCH).fill(note({ text: 'x'.repeat(EVENT_BYTES) })));
    const batches = range(0, EVENTS / BATCH - 1);

    const memory = [];
    for (const index of batches) {
      await api.append(session, body);
      await expectBatch(healthy, index);
      if (index % 10 === 0) memory.push(residentBytes());
    }

    // Garbage makes single samples swing, so this compares the lows of the second and the last quarter.
    // Between them lies half of the data, and a server that buffered it would have grown by that much.
    const growth = Math.min(...memory.slice(30)) - Math.min(...memory.slice(10, 20));
    expect(growth).toBeLessThan((EVENTS * EVENT_BYTES) / 4);

    for (const index of batches) await expectBatch(stalled, index);
    await api.transition(session, 'closed_abnormally');
    for (const stream of [stalled, healthy]) expect(idsOf(await stream.rest())).toEqual([EVENTS + 2]);
  }, 180_000);
});
