import { expectRefusal, NO_WORKER, note, range, sessionAt, UNKNOWN_ID, useServer } from './support/api.js';
import { idsOf, linesOf } from './support/event-stream.js';
import { anyStore, stores } from './support/stores.js';

const SSE = { accept: 'text/event-stream' };

describe.each(stores)('server-sent events on $name', (store) => {
  const api = useServer(store, NO_WORKER);

  describe.each(['v1', 'lifecycle'] as const)('in the %s view', (view) => {
    it('replay and then go live, as unnamed frames of seq and line', async () => {
      const session = await api.openSession();
      await api.appendNotes(session, 4);
      const stream = await api.stream(`${session[view]}/events?afterSeq=2`);
      const replayed = await stream.take(3);
      await api.appendNotes(session, 2);
      const frames = [...replayed, ...(await stream.take(2))];
      await stream.close();

      expect(stream.headers.get('content-type')).toContain('text/event-stream');
      const lines = await api.lines(session);
      expect(frames).toEqual(range(3, 7).map((seq) => ({ id: String(seq), data: lines[seq - 1] })));
    });

    it('fail with a real HTTP error before the stream opens', async () => {
      const path = `${(await api.openSession())[view]}/events`;
      const resume = (id) => api.get(path, { ...SSE, 'last-event-id': id });

      expectRefusal(await api.get(path, { ...SSE, authorization: undefined }), 401, 'UNAUTHENTICATED');
      expectRefusal(await api.get(`${sessionAt(UNKNOWN_ID)[view]}/events`, SSE), 404, 'NOT_FOUND');
      expectRefusal(await api.get(`${path}?afterSeq=bad`, SSE), 400, 'VALIDATION_FAILED', 'afterSeq');
      expectRefusal(await resume('bad'), 400, 'VALIDATION_FAILED', 'Last-Event-ID');
      expectRefusal(await api.get(`${path}?afterSeq=2`, SSE), 409, 'CURSOR_AHEAD');
      for (const id of ['2', '9007199254740991']) expectRefusal(await resume(id), 409, 'CURSOR_AHEAD', id);
    });
  });

  it('resume from Last-Event-ID, not afterSeq, across a restart', async () => {
    const session = await api.openSession();
    const path = `${session.v1}/events?afterSeq=0`;
    const dropped = await api.stream(path);
    await api.appendNotes(session, 9);
    expect(idsOf(await dropped.take(10))).toEqual(range(1, 10));
    await dropped.close();
    await api.appendNotes(session, 40);
    await api.server.restart();

    const resumed = await api.stream(path, { 'last-event-id': '10' });
    expect(idsOf(await resumed.take(40))).toEqual(range(11, 50));
    await api.transition(session, 'closed_abnormally');
    expect(idsOf(await resumed.rest())).toEqual([51]);
  });

  it('take Last-Event-ID also when it is before afterSeq', async () => {
    const session = await api.openSession();
    await api.appendNotes(session, 4);
    const stream = await api.stream(`${session.v1}/events?afterSeq=4`, { 'last-event-id': '0' });
    expect(idsOf(await stream.take(5))).toEqual(range(1, 5));
    await stream.close();
  });

  it('have no gap and no repeat for readers that join while events pour in', async () => {
    const session = await api.openSession();
    const readers = [];
    await Promise.all(
      range(1, 4).map(async (writer) => {
        for (const round of range(1, 40)) {
          await api.appendNotes(session, writer);
          if (round % 8 === writer)
            readers.push(api.stream(`${session.v1}/events`).then((stream) => stream.rest()));
        }
      }),
    );
    await api.transition(session, 'closed_abnormally');

    const lines = await api.lines(session);
    expect([readers.length, lines.length]).toEqual([20, 402]);
    for (const frames of await Promise.all(readers)) expect(linesOf(frames)).toEqual(lines);
  });

  it('carry only their own session', async () => {
    const [session, other] = [await api.openSession(), await api.openSession()];
    const stream = await api.stream(`${session.v1}/events?afterSeq=1`);
    await api.append(other, note());
    const own = await api.append(session, note());
    expect(JSON.parse((await stream.take(1))[0].data)).toEqual(own);
    await stream.close();
  });

  it.each([
    ['session.closed', ['closing', 'closed']],
    ['session.closed_abnormally', ['closed_abnormally']],
  ])('end after %s, and reconnecting there is 204', async (type, statuses) => {
    const session = await api.startSession();
    const path = `${session.v1}/events`;
    const live = await api.stream(path);
    await api.transition(session, ...statuses);
    const frames = await live.rest();
    const last = frames.at(-1);

    expect(JSON.parse(last.data).type).toBe(type);
    expect(await (await api.stream(path)).rest()).toEqual(frames);
    expect(await api.get(path, { ...SSE, 'last-event-id': last.id })).toMatchObject({
      status: 204,
      text: '',
    });
    expect(await api.get(`${path}?afterSeq=${last.id}`, SSE)).toMatchObject({ status: 204, text: '' });
    expectRefusal(await api.get(`${path}?afterSeq=${frames.length + 1}`, SSE), 409, 'CURSOR_AHEAD');
  });

  if (anyStore.includes(store))
    it('keep an idle stream alive with a comment', async () => {
      const session = await api.openSession();
      const stream = await api.stream(`${session.v1}/events`);
      await stream.take(1);
      expect(await stream.nextComment()).toEqual(expect.any(String));

      await api.append(session, note());
      expect(idsOf(await stream.take(1))).toEqual([2]);
      await stream.close();
    });
});
