import { note, range, useServer } from './support/api.js';
import { expectIntactChain } from './support/chain.js';
import { stores } from './support/stores.js';

const fifty = <Result>(request: (n: number) => Promise<Result>) => Promise.all(range(1, 50).map(request));
const statusesOf = (answers) => answers.map(({ status }) => status).sort();

describe.each(stores)('50 requests at once on $name', (store) => {
  const api = useServer(store);

  it('give one session 50 turns, which run one at a time and in order', async () => {
    const session = await api.openSession();
    const accepted = await fifty((n) => api.send(session, `message ${n}`));
    await api.untilTurn(session, '50', 'completed');
    const events = await api.events(session);

    expect(events.filter(({ type }) => /^turn\.(started|ended)$/.test(type))).toMatchObject(
      range(1, 50).flatMap((n) => [
        { type: 'turn.started', turnId: String(n) },
        { type: 'turn.ended', turnId: String(n), payload: { status: 'completed' } },
      ]),
    );
    const answerTo = ({ turn_id }) =>
      events.find(({ type, turnId }) => type === 'assistant' && turnId === turn_id);
    expect(accepted.map((each) => answerTo(each).payload.text)).toEqual(
      range(1, 50).map((n) => `message ${n}`),
    );
    expectIntactChain(await api.lines(session));
  });

  it('start 50 sessions, and give each of them a second turn', async () => {
    const sessions = await fifty((n) => api.startSession(`first ${n}`));
    await fifty((n) => api.send(sessions[n - 1], `second ${n}`));

    for (const [index, session] of sessions.entries()) {
      await api.untilTurn(session, '2', 'completed');
      const answers = (await api.events(session)).filter(({ type }) => type === 'assistant');
      expect(answers.map(({ payload }) => payload.text)).toEqual([
        `first ${index + 1}`,
        `second ${index + 1}`,
      ]);
      expectIntactChain(await api.lines(session));
    }
  });

  it('never interleave the events of two batches', async () => {
    const session = await api.openSession();
    const acknowledged = await fifty((n) => api.append(session, Array(5).fill(note({ n }))));
    const events = await api.events(session);

    expect(events).toHaveLength(251);
    for (const [index, { firstSeq, lastSeq }] of acknowledged.entries())
      expect(events.slice(firstSeq - 1, lastSeq).map(({ payload }) => payload.n)).toEqual(
        Array(5).fill(index + 1),
      );
    expectIntactChain(await api.lines(session));
  });

  it('have one winner when all expect the same seq', async () => {
    const session = await api.openSession();
    const answers = await fifty(() => api.post(`${session.lifecycle}/events?expectedNextSeq=2`, note()));
    expect(statusesOf(answers)).toEqual([201, ...Array(49).fill(409)]);
    expect(await api.lines(session)).toHaveLength(2);
  });

  it('store nothing after the event that closes the session', async () => {
    const session = await api.openSession();
    const answers = await fifty((n) =>
      n % 20 === 0
        ? api.post(`${session.lifecycle}/transition`, { status: 'closed_abnormally' })
        : api.post(`${session.lifecycle}/events`, note()),
    );
    const types = (await api.events(session)).map(({ type }) => type);
    const stored = types.length - 1;

    expect(types).toEqual([
      'session.created',
      ...Array(stored - 1).fill('note'),
      'session.closed_abnormally',
    ]);
    expect(statusesOf(answers)).toEqual([...Array(stored).fill(201), ...Array(50 - stored).fill(409)]);
  });
});
