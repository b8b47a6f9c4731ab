import { setTimeout as sleep } from 'node:timers/promises';
import {
  expectRefusal,
  expectStatus,
  NO_WORKER,
  note,
  range,
  type SessionPaths,
  UNKNOWN_ID,
  useServer,
} from './support/api.js';
import { stores } from './support/stores.js';

const NDJSON = { accept: 'application/x-ndjson' };
const MIB = 1024 * 1024;

const seqsOf = (events) => events.map(({ seq }) => seq);

describe.each(stores)('replay on $name', (store) => {
  const api = useServer(store, NO_WORKER);

  let session: SessionPaths;
  beforeAll(async () => {
    session = await api.openSession();
    for (const count of [1, 98, 150]) await api.appendNotes(session, count);
  });

  describe.each(['v1', 'lifecycle'] as const)('of 250 events in the %s view', (view) => {
    it.each([
      ['', range(1, 200), 200],
      ['afterSeq=41&limit=10', range(42, 51), 51],
      ['afterSeq=95&limit=10', range(96, 105), 105],
      ['afterSeq=200', range(201, 250), null],
      ['afterSeq=239&limit=10', range(240, 249), 249],
      ['afterSeq=240&limit=10', range(241, 250), null],
      ['afterSeq=250', [], null],
      ['afterSeq=9007199254740991', [], null],
      ['limit=1', [1], 1],
      ['latest=true', range(51, 250), null],
      ['latest=true&limit=3', [248, 249, 250], null],
      ['latest=true&limit=1000', range(1, 250), null],
      ['latest=false&limit=3', [1, 2, 3], 3],
      ['afterSeq=248&wait=30', [249, 250], null],
    ])('pages ?%s', async (query, seqs, nextCursor) => {
      const page = await api.read(`${session[view]}/events?${query}`);
      expect({ ...page, items: seqsOf(page.items) }).toEqual({ items: seqs, nextCursor });
    });

    it('gives every event once to a reader that follows nextCursor', async () => {
      const events = [];
      for (let cursor = 0; cursor !== null;) {
        const page = await api.read(`${session[view]}/events?afterSeq=${cursor}&limit=33`);
        events.push(...page.items);
        cursor = page.nextCursor;
      }
      expect(events).toEqual(await api.events(session));
    });

    it('streams everything after the cursor as NDJSON', async () => {
      const answer = await api.get(`${session[view]}/events?afterSeq=7`, NDJSON);
      expect(answer.headers.get('content-type')).toContain('application/x-ndjson');
      expect(answer.text).toBe(`${(await api.lines(session)).slice(7).join('\n')}\n`);
      expect(await api.get(`${session[view]}/events?afterSeq=250`, NDJSON)).toMatchObject({
        status: 200,
        text: '',
      });
    });

    it('finds one event by its id, in any letter case', async () => {
      const event = (await api.events(session))[120];
      expect(await api.read(`${session[view]}/events/${event.id}`)).toEqual(event);
      expect(await api.read(`${session[view]}/events/${event.id.toLowerCase()}`)).toEqual(event);
    });

    it('finds no event by an unknown id, or by that of an event in another session', async () => {
      const [foreign] = await api.events(await api.openSession());
      for (const id of [foreign.id, UNKNOWN_ID, '0'.repeat(26), `7${'Z'.repeat(25)}`, 'nonsense'])
        expectRefusal(await api.get(`${session[view]}/events/${id}`), 404, 'NOT_FOUND');
    });
  });

  it('resumes at nextSeq - 1 with exactly what is new', async () => {
    const own = await api.startSession();
    const { nextSeq } = await api.read(own.lifecycle);
    const event = await api.append(own, note());
    expect((await api.read(`${own.v1}/events?afterSeq=${nextSeq - 1}`)).items).toEqual([event]);
  });

  it('holds an empty page until an event arrives', async () => {
    const own = await api.openSession();
    const held = api.read(`${own.v1}/events?afterSeq=1&wait=30`);
    // Lets the request arrive first. Were it not held, it would come back empty.
    await sleep(200);
    const event = await api.append(own, note());
    expect(await held).toEqual({ items: [event], nextCursor: null });
  });

  it('goes on holding a page through events that are not after its cursor', async () => {
    const own = await api.openSession();
    const held = api.read(`${own.v1}/events?afterSeq=2&wait=30`);
    await sleep(100);
    await api.append(own, note());
    await sleep(100);
    const event = await api.append(own, note());
    expect((await held).items).toEqual([event]);
  });

  it('answers with the empty page when the wait is over', async () => {
    expect(await api.read(`${session.v1}/events?afterSeq=250&wait=1`)).toEqual({
      items: [],
      nextCursor: null,
    });
  });

  it('stops a page at 10,000 events, and NDJSON only at the end', async () => {
    const long = await api.openSession();
    for (const _ of range(1, 10)) await api.appendNotes(long, 1000);

    const page = await api.read(`${long.v1}/events?limit=20000`);
    expect([seqsOf(page.items), page.nextCursor]).toEqual([range(1, 10_000), 10_000]);
    expect(seqsOf((await api.read(`${long.v1}/events?limit=20000&latest=true`)).items)).toEqual(
      range(2, 10_001),
    );
    expect(seqsOf(await api.events(long))).toEqual(range(1, 10_001));
  });

  it('stops a page at 8 MiB, and keeps the newest for ?latest', async () => {
    const heavy = await api.openSession();
    for (const _ of range(1, 20)) await api.append(heavy, note({ text: 'é'.repeat(250_000) }));

    const first = await api.get(`${heavy.v1}/events`);
    expect(seqsOf(expectStatus(first, 200).items)).toEqual(range(1, 17));
    expect(Buffer.byteLength(first.text)).toBeLessThan(8 * MIB);
    expect(first.body.nextCursor).toBe(17);
    expect(seqsOf((await api.read(`${heavy.v1}/events?latest=true`)).items)).toEqual(range(6, 21));
  });
});
