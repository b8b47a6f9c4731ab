import {
  expectRefusal,
  expectStatus,
  NO_WORKER,
  note,
  range,
  TIMESTAMP,
  ULID,
  useServer,
} from './support/api.js';
import { expectIntactChain } from './support/chain.js';
import { stores } from './support/stores.js';

describe.each(stores)('appending events on $name', (store) => {
  const api = useServer(store, NO_WORKER);

  it('starts a stream with session.created at seq 1', async () => {
    const session = await api.openSession();
    expect(await api.events(session)).toMatchObject([
      { seq: 1, type: 'session.created', sessionId: session.id },
    ]);
    expect((await api.read(session.lifecycle)).nextSeq).toBe(2);
  });

  it('answers with the stored line', async () => {
    const session = await api.openSession();
    const sent = { type: 'assistant', actor: { kind: 'agent', id: 'scribe' }, payload: { text: 'hi' } };
    const answer = await api.post(`${session.lifecycle}/events`, sent);

    expect(expectStatus(answer, 201)).toEqual({
      ...sent,
      id: expect.stringMatching(ULID),
      sessionId: session.id,
      seq: 2,
      v: 1,
      by: expect.stringMatching(/^key:\w+$/),
      turnId: null,
      createdAt: expect.stringMatching(TIMESTAMP),
      hash: expect.stringMatching(/^[0-9a-f]{64}$/),
    });
    expect(answer.text.trimEnd()).toBe((await api.lines(session))[1]);
  });

  it('takes the caller as the actor where none is named', async () => {
    const session = await api.openSession();
    const { createdBy } = await api.read(session.lifecycle);
    expect((await api.append(session, note())).actor).toEqual({ kind: 'user', id: createdBy });
  });

  it('records the caller in by, whoever the actor claims to be', async () => {
    const session = await api.openSession();
    const own = await api.append(session, note());
    const claimed = await api.append(session, { ...note(), actor: { kind: 'system', id: 'turnlog' } });
    expect(claimed).toMatchObject({ actor: { kind: 'system', id: 'turnlog' }, by: own.by });
  });

  it('chains every kind of event to the one before', async () => {
    const session = await api.startSession('Olá, 世界 🌍');
    await api.appendNotes(session, 20);
    await api.patch(session.v1, { title: 'Renamed' });
    await api.post(`${session.lifecycle}/events`, note(), { 'idempotency-key': 'chained' });
    const lookalike = `,"hash":"${'0'.repeat(64)}","payload":{}`;
    await api.append(session, {
      type: 'hash',
      actor: { kind: 'user', id: lookalike },
      payload: { a: 1, hash: '0'.repeat(64), payload: {} },
    });
    await api.transition(session, 'closing', 'closed');

    const lines = await api.lines(session);
    expect(lines).toHaveLength(29);
    expectIntactChain(lines);
    expect(new Set(lines.map((line) => JSON.parse(line).id)).size).toBe(29);
  });

  it('appends an array in order and answers with its first and last seq', async () => {
    const session = await api.openSession();
    expect(await api.appendNotes(session, 3)).toEqual({ firstSeq: 2, lastSeq: 4 });
    expect(await api.appendNotes(session, 1)).toEqual({ firstSeq: 5, lastSeq: 5 });
    expect((await api.events(session)).slice(1).map(({ payload }) => payload.n)).toEqual([1, 2, 3, 1]);
  });

  it('stores none of an array when one of its events is refused', async () => {
    const session = await api.openSession('default', { kind: 'consultiva' });
    const path = `${session.lifecycle}/events`;
    const endingWith = (type) => [note(), note(), { type, payload: {} }];

    expectRefusal(await api.post(path, endingWith('9lives')), 400, 'VALIDATION_FAILED', 'type');
    expectRefusal(await api.post(path, endingWith('turn.ended')), 400, 'RESERVED_EVENT_TYPE');
    expectRefusal(await api.post(path, endingWith('execution.activated')), 409, 'KIND_CANNOT_EXECUTE');
    expect(await api.lines(session)).toHaveLength(1);
  });

  it('appends only at the seq that expectedNextSeq names', async () => {
    const session = await api.openSession();
    const at = (seq, body) => api.post(`${session.lifecycle}/events?expectedNextSeq=${seq}`, body);

    expectStatus(await at(2, note()), 201);
    expectRefusal(await at(2, note()), 409, 'SEQ_CONFLICT', 'expectedNextSeq');
    expectRefusal(await at(4, [note()]), 409, 'SEQ_CONFLICT', 'expectedNextSeq');
    expect(expectStatus(await at(3, [note(), note()]), 201)).toEqual({ firstSeq: 3, lastSeq: 4 });
  });

  it.each(['session', 'turn', 'request', 'lease', 'checkpoint', 'usage', 'receipt', 'recovery'])(
    'reserves the prefix "%s." and nothing that only resembles it',
    async (prefix) => {
      const session = await api.openSession();
      const refused = await api.post(`${session.lifecycle}/events`, {
        type: `${prefix}.anything`,
        payload: {},
      });
      expectRefusal(refused, 400, 'RESERVED_EVENT_TYPE', 'type');

      const types = [prefix, `${prefix}s.x`, `${prefix}:x`, `my.${prefix}.x`];
      await api.append(
        session,
        types.map((type) => ({ type, payload: {} })),
      );
      expect((await api.events(session)).slice(1).map(({ type }) => type)).toEqual(types);
    },
  );

  it('takes every type that the pattern allows', async () => {
    const session = await api.openSession();
    const types = ['a', 'Z9_.:-', 'constructor', 'toString', 'x'.repeat(128)];
    await api.append(
      session,
      types.map((type) => ({ type, payload: {} })),
    );
    expect((await api.events(session)).slice(1).map(({ type }) => type)).toEqual(types);
  });

  it('folds content of any shape, and lets none of it end a turn', async () => {
    const session = await api.startSession();
    const before = await api.read(session.v1);
    const payloads = [{}, { id: null }, { id: { a: [] }, tool_use_id: 7, text: [], status: 'completed' }];
    const types = [
      'tool_use',
      'tool_result',
      'execution.activated',
      'assistant',
      'assistant_delta',
      'result',
    ];
    await api.append(
      session,
      types.flatMap((type) => payloads.map((payload) => ({ type, payload }))),
    );

    const after = { ...before, next_seq: before.next_seq + 18, updated_at: expect.any(String) };
    expect(await api.read(session.v1)).toEqual(after);
    expect((await api.read('/v1/sessions?limit=1')).items).toEqual([after]);
  });

  it('takes events in every state but a final one', async () => {
    const session = await api.openSession();
    for (const status of ['active', 'closing', 'closed']) {
      await api.append(session, note());
      await api.transition(session, status);
    }
    const killed = await api.openSession();
    await api.transition(killed, 'closed_abnormally');

    for (const { lifecycle } of [session, killed])
      expectRefusal(await api.post(`${lifecycle}/events`, note()), 409, 'SESSION_CLOSED');
    expect((await api.events(session)).map(({ seq }) => seq)).toEqual(range(1, 7));
  });

  it('takes execution.activated in a criativa session only', async () => {
    const activated = { type: 'execution.activated', payload: {} };
    expect(await api.append(await api.openSession(), activated)).toMatchObject(activated);

    const { lifecycle } = await api.openSession('default', { kind: 'consultiva' });
    expectRefusal(await api.post(`${lifecycle}/events`, activated), 409, 'KIND_CANNOT_EXECUTE');
  });
});
