import { expectRefusal, expectStatus, range, slowMessage, UNKNOWN_ID, useServer } from './support/api.js';
import { expectIntactChain } from './support/chain.js';
import { readModelStores } from './support/stores.js';

describe.each(readModelStores)('turns of the fake agent on $name', (store) => {
  const api = useServer(store);

  it('echo the message in deltas, then whole, and end with usage and a checkpoint', async () => {
    const message = `Olá 👩‍👩‍👧‍👦,  a\u0000b\n${'and some more words '.repeat(10)}`;
    const session = await api.startSession(message);
    const turn = await api.untilTurn(session, '1', 'completed');
    const events = (await api.events(session)).filter(({ turnId }) => turnId === '1');
    const deltas = events.filter(({ type }) => type === 'assistant_delta');

    expect(deltas.length).toBeGreaterThan(1);
    expect(deltas.map(({ payload }) => payload.text).join('')).toBe(message);
    expect(events).toMatchObject([
      { type: 'turn.queued', actor: { kind: 'user' }, payload: { message } },
      { type: 'turn.started' },
      ...deltas,
      { type: 'assistant', actor: { kind: 'agent', id: 'fake' }, payload: { text: message } },
      { type: 'usage.reported', payload: { model: 'fake' } },
      { type: 'checkpoint.committed' },
      { type: 'turn.ended', payload: { status: 'completed', terminal_reason: null } },
    ]);
    expect(turn).toEqual({
      turn_id: '1',
      session_id: session.id,
      status: 'completed',
      message,
      terminal_reason: null,
      usage: expect.any(Object),
      created_at: events[0].createdAt,
      started_at: events[1].createdAt,
      ended_at: events.at(-1).createdAt,
    });
    expect(await api.read(session.v1)).toMatchObject({
      status: 'idle',
      current_turn_id: null,
      checkpoint_revision: 0,
      revision: 0,
    });
    expectIntactChain(await api.lines(session));
  });

  it.each([
    ['the largest message', 'word '.repeat(52_428)],
    ['the largest message with no space in it', 'x'.repeat(256 * 1024)],
    ['a message that grows sixfold as JSON', '\u0001'.repeat(80_000)],
  ])('echo %s', async (_, message) => {
    const session = await api.startSession(message);
    await api.untilTurn(session, '1', 'completed');
    const answer = (await api.events(session)).find(({ type }) => type === 'assistant');
    expect(answer.payload.text === message).toBe(true);
  });

  it('are numbered from "1", and listed in order page by page', async () => {
    const session = await api.startSession('message 1');
    for (const n of range(2, 12)) {
      expect(await api.send(session, `message ${n}`)).toEqual({
        turn_id: String(n),
        receipt_id: expect.any(String),
        receipt_status: 'accepted',
      });
    }
    const last = await api.untilTurn(session, '12', 'completed');

    const pages = await api.pages(`${session.v1}/turns?limit=4`);
    expect(pages.map((page) => page.length)).toEqual([4, 4, 4]);
    expect(pages.flat()).toMatchObject(
      range(1, 12).map((n) => ({ turn_id: String(n), message: `message ${n}`, status: 'completed' })),
    );
    expect(pages.flat().at(-1)).toEqual(last);
    expect(await api.pages(`${session.v1}/turns?cursor=${Number.MAX_SAFE_INTEGER}`)).toEqual([[]]);
    expect((await api.read(session.v1)).checkpoint_revision).toBe(11);
  });

  it('wait behind a running one, with open receipts and an incomplete cost', async () => {
    const session = await api.startSession(slowMessage());
    await api.send(session, 'next');
    await api.untilTurn(session, '1', 'running');

    const running = { id: session.id, status: 'running', current_turn_id: '1', queued_turn_count: 1 };
    expect(await api.read(session.v1)).toMatchObject(running);
    expect((await api.read('/v1/sessions?status=running')).items).toContainEqual(
      expect.objectContaining(running),
    );
    expect((await api.read(`${session.v1}/turns`)).items).toMatchObject([
      { status: 'running', started_at: expect.any(String), ended_at: null },
      { status: 'queued', started_at: null, ended_at: null, usage: null },
    ]);
    expect(await api.read(session.receipt)).toMatchObject({ status: 'accepted', result: null, error: null });
    expect((await api.read(`${session.v1}/usage`)).cost).toMatchObject({
      complete: false,
      open_turn_count: 2,
    });
  });

  it('run in one session while another is busy', async () => {
    const busy = await api.startSession(slowMessage());
    await api.untilTurn(busy, '1', 'running');
    await api.untilTurn(await api.startSession(), '1', 'completed');
    expect((await api.read(busy.v1)).status).toBe('running');
  });

  it('settle their receipts when they complete', async () => {
    const session = await api.startSession();
    const { receipt_id } = await api.send(session, 'again');
    await api.untilTurn(session, '2', 'completed');

    expect(await api.read(session.receipt)).toMatchObject({
      operation: 'create_session',
      status: 'succeeded',
    });
    expect(await api.read(`/v1/receipts/${receipt_id}`)).toEqual({
      receipt_id,
      operation: 'send_message',
      status: 'succeeded',
      result: { turn_id: '2', status: 'completed' },
      error: null,
    });
  });

  it('that fail leave the session idle, the cost incomplete, and the next turn to run', async () => {
    const session = await api.startSession('GATE-SPEC {"id":"broken","steps":[],"final":7}');
    expect((await api.untilTurn(session, '1', 'failed')).terminal_reason).toContain('final');
    expect(await api.read(session.v1)).toMatchObject({
      status: 'idle',
      admission_state: 'active',
      attention: null,
    });
    expect(await api.read(session.receipt)).toMatchObject({
      status: 'failed',
      error: { code: 'TURN_FAILED' },
    });

    await api.send(session, 'again');
    await api.untilTurn(session, '2', 'completed');
    expect((await api.read(`${session.v1}/usage`)).cost).toMatchObject({
      complete: false,
      reported_turn_count: 1,
      unreported_turn_count: 1,
    });
  });

  it('add up to the exact usage of the session', async () => {
    const session = await api.startSession('a');
    for (const length of [7, 100, 3333]) await api.send(session, 'x'.repeat(length));
    await api.untilTurn(session, '4', 'completed');
    const usages = (await api.read(`${session.v1}/turns`)).items.map(({ usage }) => usage);

    // The model "fake" costs 3 and 15 dollars for a million tokens in and out.
    const dollars = (micros) => `0.${String(micros).padStart(6, '0')}`.replace(/0+$/, '');
    const microsOf = ({ input_tokens, output_tokens }) => 3 * input_tokens + 15 * output_tokens;
    const sum = (of) => usages.reduce((total, usage) => total + of(usage), 0);
    expect(usages.map(({ cost_usd }) => cost_usd)).toEqual(usages.map((usage) => dollars(microsOf(usage))));
    expect(usages[3].output_tokens).toBeGreaterThan(usages[2].output_tokens);
    expect(await api.read(`${session.v1}/usage`)).toEqual({
      cost: {
        amount_usd: dollars(sum(microsOf)),
        kind: 'estimated',
        complete: true,
        reported_turn_count: 4,
        unreported_turn_count: 0,
        open_turn_count: 0,
      },
      token_count: sum(({ input_tokens, output_tokens }) => input_tokens + output_tokens),
      cost_limit_usd: '25',
      token_limit: null,
      budget_exceeded: false,
    });
  });

  it('are absent, and cost nothing, before the first message', async () => {
    const session = await api.openSession();
    expect(await api.read(`${session.v1}/turns`)).toEqual({ items: [], next_cursor: null });
    expect(await api.read(`${session.v1}/usage`)).toMatchObject({
      cost: { amount_usd: '0', complete: true },
      token_count: 0,
    });
  });

  it('and their receipts are 404 under an id that none has', async () => {
    const session = await api.startSession();
    for (const id of ['2', '0', '-1', '1.5', 'first', '9'.repeat(30)])
      expectRefusal(await api.get(`${session.v1}/turns/${id}`), 404, 'NOT_FOUND');
    for (const id of [
      'nonsense',
      UNKNOWN_ID,
      `${UNKNOWN_ID}-3`,
      `${session.id}-1`,
      `${session.id}-${'9'.repeat(12)}`,
    ])
      expectRefusal(await api.get(`/v1/receipts/${id}`), 404, 'NOT_FOUND');
    expectStatus(await api.get(session.receipt), 200);
  });
});
