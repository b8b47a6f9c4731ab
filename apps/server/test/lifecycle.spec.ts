import { expectRefusal, expectStatus, slowMessage, useServer } from './support/api.js';
import { anyStore } from './support/stores.js';

const ROUTE_TO = {
  created: [],
  active: ['active'],
  closing: ['active', 'closing'],
  closed: ['active', 'closing', 'closed'],
  closed_abnormally: ['closed_abnormally'],
};
const ALLOWED = [
  ['created', 'active'],
  ['active', 'closing'],
  ['closing', 'closed'],
  ['created', 'closed_abnormally'],
  ['active', 'closed_abnormally'],
  ['closing', 'closed_abnormally'],
];
const FORBIDDEN = Object.keys(ROUTE_TO)
  .flatMap((from) => Object.keys(ROUTE_TO).map((to) => [from, to]))
  .filter((pair) => !ALLOWED.some((allowed) => String(allowed) === String(pair)));

describe.each(anyStore)('the lifecycle on $name', (store) => {
  const api = useServer(store);
  const transition = ({ lifecycle }, status, reason?) =>
    api.post(`${lifecycle}/transition`, { status, reason });

  async function sessionIn(status) {
    const session = await api.openSession();
    await api.transition(session, ...ROUTE_TO[status]);
    return session;
  }

  async function busySession() {
    const session = await api.startSession(slowMessage());
    const { receipt_id } = await api.send(session, 'waiting');
    await api.untilTurn(session, '1', 'running');
    return { ...session, waitingReceipt: `/v1/receipts/${receipt_id}` };
  }

  it.each(ALLOWED)('goes from %s to %s', async (from, to) => {
    const session = await sessionIn(from);
    const { revision } = await api.read(session.v1);
    const moved = expectStatus(await transition(session, to), 201);
    const event = (await api.events(session)).at(-1);

    expect(event.type).toBe(to === 'active' ? 'session.activated' : `session.${to}`);
    expect(moved).toMatchObject({ status: to, closedAt: to.startsWith('closed') ? event.createdAt : null });
    expect(await api.read(session.lifecycle)).toEqual(moved);
    expect((await api.read(session.v1)).revision).toBe(to === 'active' ? revision : revision + 1);
  });

  it.each(FORBIDDEN)('does not go from %s to %s', async (from, to) => {
    const session = await sessionIn(from);
    const before = await api.read(session.v1);
    expectRefusal(await transition(session, to), 409, 'INVALID_TRANSITION', 'status');
    expect(await api.read(session.v1)).toEqual(before);
  });

  it.each([
    ['created', 'active', 'idle'],
    ['active', 'active', 'idle'],
    ['closing', 'closing', 'stopped'],
    ['closed', 'closed', 'stopped'],
    ['closed_abnormally', 'closed', 'failed'],
  ])('shows %s in /v1 as %s and %s', async (lifecycleStatus, admission_state, status) => {
    expect(await api.read((await sessionIn(lifecycleStatus)).v1)).toMatchObject({ admission_state, status });
  });

  it.each([
    ['killed', 'stopped'],
    ['exception', 'failed'],
  ])('keeps the reason "%s" of an abnormal close, which makes the session %s', async (reason, status) => {
    const session = await sessionIn('active');
    const closed = expectStatus(await transition(session, 'closed_abnormally', reason), 201);
    expect(closed.terminationReason).toBe(reason);
    expect(await api.read(session.v1)).toMatchObject({
      status,
      termination_reason: reason,
      closed_at: closed.closedAt,
      attention: { code: 'CLOSED_ABNORMALLY', reason },
    });
  });

  it('gives no termination reason to a close by a person', async () => {
    const session = await sessionIn('closing');
    expect(expectStatus(await transition(session, 'closed', 'all done'), 201).terminationReason).toBeNull();
    expect((await api.read(session.v1)).attention).toBeNull();
  });

  it.each([
    ['closing', 'SESSION_CLOSING'],
    ['closed', 'SESSION_CLOSED'],
    ['closed_abnormally', 'SESSION_CLOSED'],
  ])('refuses a message when %s', async (status, code) => {
    const session = await sessionIn(status);
    expectRefusal(await api.post(`${session.v1}/messages`, { message: 'hello' }), 409, code);
  });

  it('cancels queued input on closing, and does not close while a turn runs', async () => {
    const session = await busySession();
    await api.transition(session, 'closing');

    expect((await api.read(`${session.v1}/turns`)).items).toMatchObject([
      { status: 'running' },
      { status: 'cancelled', started_at: null, ended_at: expect.any(String) },
    ]);
    expect(await api.read(session.waitingReceipt)).toMatchObject({
      status: 'failed',
      error: { code: 'TURN_CANCELLED' },
    });
    expect(await api.read(session.v1)).toMatchObject({ status: 'running', admission_state: 'closing' });
    expectRefusal(await transition(session, 'closed'), 409, 'INVALID_TRANSITION');
  });

  it('lets the running turn finish, and stays closing until told to close', async () => {
    const session = await api.startSession(slowMessage(1000));
    await api.untilStarted(session, '1');
    await api.transition(session, 'closing');
    await api.untilTurn(session, '1', 'completed');

    expect((await api.read(session.lifecycle)).status).toBe('closing');
    expect(expectStatus(await transition(session, 'closed'), 201).status).toBe('closed');
  });

  it('leaves the outcome of a running turn unknown on an abnormal close, and cancels the rest', async () => {
    const session = await busySession();
    await api.transition(session, 'closed_abnormally');

    const { items } = await api.read(`${session.v1}/turns`);
    expect(items).toMatchObject([{ status: 'outcome_unknown' }, { status: 'cancelled' }]);
    expect(await api.read(session.v1)).toMatchObject({
      current_turn_id: null,
      queued_turn_count: 0,
      revision: 1,
    });
    expect((await api.read(`${session.v1}/usage`)).cost).toMatchObject({
      complete: false,
      unreported_turn_count: 1,
      open_turn_count: 0,
    });
    expect((await api.events(session)).at(-1).type).toBe('session.closed_abnormally');
  });
});
