import {
  ask,
  close,
  create,
  end,
  interrupt,
  moveTo,
  pause,
  PERMISSION,
  permit,
  release,
  running,
  send,
  start,
  terminate,
  tick,
} from '../../test/commands.js';
import { given, wait } from '../../test/given.js';
import { betweenTurns, inState } from '../../test/histories.js';
import { viewAfter } from '../../test/outcomes.js';
import { nextDeadline } from './timers.js';
import { orderFor } from './work.js';

/** Checks that the next timer is due just then, and not a millisecond before. */
function tickAfter(history: ReturnType<typeof given>, type: string, seconds: number) {
  const due = history.after(type, seconds);
  expect(nextDeadline(history.session)).toBe(due);
  history.when(tick(), due - 1).thenNothing();
  return history.when(tick(), due);
}

describe('an unanswered request', () => {
  const asking = [...running(), ask()];

  it('is denied after 30 minutes, and the turn goes on', () => {
    const session = tickAfter(given(asking), 'request.opened', 1800).thenRecorded({
      type: 'request.resolved',
      byEngine: true,
      payload: { action: 'deny', cause: 'expired' },
    });
    expect(session.runningTurn!.status).toBe('running');
  });

  it('takes no answer from then on, whether or not the timer has fired', () => {
    given(asking, wait(1798)).when(permit()).thenRecorded('receipt.issued', 'request.resolved');
    given(asking, wait(1799)).when(permit()).thenRefused('REQUEST_EXPIRED');
    given(asking, wait(1800), tick()).when(permit()).thenRefused('REQUEST_EXPIRED');
    given(asking, wait(1800), tick(), end('1'), send(), start('2'))
      .when(permit())
      .thenRefused('REQUEST_EXPIRED');
  });
});

describe('a turn past max_turn_seconds', () => {
  const overdue = [...running(), wait(3600), tick()];

  it('is told to stop', () =>
    expect(
      orderFor(tickAfter(given(running()), 'turn.started', 3600).thenRecorded('turn.interrupt_requested'))
        .action,
    ).toBe('stop_turn'));

  it('fails with turn_timeout, and leaves the session idle', () => {
    const history = [...overdue, end('1', { status: 'interrupted' })];
    expect(given(history).session.lastEndedTurn).toMatchObject({
      status: 'failed',
      terminalReason: 'turn_timeout',
    });
    expect(viewAfter(history).status).toBe('idle');
  });

  it('does not count time in needs_input, nor overlapping requests twice', () => {
    const waiting = [
      ...running({ limits: { max_turn_seconds: 100 } }),
      ask(),
      ask(PERMISSION, { batch: 2 }),
      wait(500),
    ];
    given(waiting).when(tick()).thenNothing();
    const answered = given(waiting, permit('1'), permit('2'));
    const waitedSeconds =
      (answered.after('request.resolved', 0) - given(running(), ask()).after('request.opened', 0)) / 1000;
    tickAfter(answered, 'turn.started', 100 + waitedSeconds).thenRecorded('turn.interrupt_requested');
  });

  it('is timed afresh, whatever the turn before waited for', () =>
    void tickAfter(
      given(running(), ask(), wait(500), end('1'), send(), start('2')),
      'turn.started',
      3600,
    ).thenRecorded({ type: 'turn.interrupt_requested', turnId: '2' }));
});

describe('a worker that ignores a stop for 30 s', () => {
  it.each([
    ['an interrupt', [...running(), interrupt()], 'turn.interrupt_requested', 'recovery_required'],
    ['a timeout', [...running(), wait(3600), tick()], 'turn.interrupt_requested', 'recovery_required'],
    ['a kill', inState.stopping, 'session.terminate_requested', 'recovery_required'],
    [
      'a kill between turns',
      [...betweenTurns, wait(99), terminate()],
      'session.terminate_requested',
      'stopped',
    ],
    ['a pause between turns', [...betweenTurns, wait(99), pause()], 'session.pause_requested', 'paused'],
    ['a pause after its turn', [...inState.pausing, wait(50), end('1')], 'turn.ended', 'paused'],
    ['a close after its turn', [...inState.closing, wait(50), end('1')], 'turn.ended', 'closed'],
    [
      'an interrupt while closing',
      [...inState.closing, interrupt()],
      'turn.interrupt_requested',
      'closed_abnormally',
    ],
  ])('is lost: %s', (_, history, toldBy, phase) => {
    expect(tickAfter(given(history), toldBy, 30).decision[0].type).toBe('lease.expired');
    expect(given(history, wait(30), tick()).session).toMatchObject({
      phase,
      lease: null,
      pendingReceipts: [],
    });
  });

  it('gains no time from a second interrupt', () =>
    expect(nextDeadline(given(running(), interrupt(), wait(20), interrupt()).session)).toBe(
      given(running(), interrupt()).after('turn.interrupt_requested', 30),
    ));

  it('is spared just after an outage', () =>
    given(running(), interrupt(), wait(30)).when(tick(false)).thenNothing());
});

describe.each([
  ['PAUSE_BLOCKED', pause(), 'session.pause_requested'],
  ['CLOSE_BLOCKED', close(), 'session.closing'],
  ['CLOSE_BLOCKED', moveTo('closing'), 'session.closing'],
])('%s after a $type', (code, draining, type) => {
  it('comes after 60 s, once', () => {
    tickAfter(given(running(), draining), type, 60).thenRecorded('session.drain_blocked');
    given(running(), draining, wait(60), tick()).when(tick()).thenNothing();
  });

  it('says what it waits for, and clears when the turn ends', () => {
    const blocked = [...running(), ask(), draining, wait(60), tick()];
    expect(viewAfter(blocked).attention).toEqual({ code, reason: 'pending_request' });
    expect(viewAfter(blocked, permit()).attention).toEqual({ code, reason: 'long_turn' });
    expect(viewAfter(blocked, end('1')).attention).toBeNull();
  });
});

describe('the idle timeout', () => {
  const profile = { idle_timeout_seconds: 600 };

  it('closes an active session, not counting a worker that leaves as activity', () =>
    expect(
      tickAfter(given(running({ profile }), end('1'), wait(100), release()), 'turn.ended', 600).thenRecorded(
        'session.closing',
        'session.closed',
      ),
    ).toMatchObject({ phase: 'closed', terminationReason: 'conversation_idle_timeout', revision: 0 }));

  it.each([
    ['by default', betweenTurns],
    ['with a queued turn', [create({ profile }), send()]],
    ['while paused', [create({ profile }), pause()]],
    ['once closed', [create({ profile }), close()]],
  ])('is off %s', (_, history) => expect(nextDeadline(given(history).session)).toBeNull());
});
