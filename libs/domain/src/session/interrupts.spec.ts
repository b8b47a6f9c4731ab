import {
  cancel,
  claim,
  create,
  end,
  expire,
  interrupt,
  pause,
  recover,
  release,
  resume,
  running,
  send,
  start,
} from '../../test/commands.js';
import { given } from '../../test/given.js';
import { betweenTurns, inState } from '../../test/histories.js';
import { ACCEPTED, ended, succeeded, viewAfter } from '../../test/outcomes.js';
import { orderFor } from './work.js';

const stopped = end('1', { status: 'interrupted' });

describe('an interrupt', () => {
  it.each(['active', 'pausing', 'closing'])(
    'orders the turn stopped while %s, and moves no revision',
    (state) => {
      const before = given(inState[state]);
      const session = before
        .when(interrupt())
        .thenRecorded('receipt.issued', { type: 'turn.interrupt_requested', turnId: '1' });
      expect(orderFor(session)).toMatchObject({ action: 'stop_turn', turn_id: '1' });
      expect(session.revision).toBe(before.session.revision);
    },
  );

  it('is refused once a terminate has come', () =>
    given(inState.stopping).when(interrupt()).thenRefused('SESSION_STOPPED'));

  it('succeeds when the turn has ended, however often it was asked for', () => {
    const done = succeeded({ turn_id: '1', terminal: 'interrupted', no_op: false });
    expect(given(running(), interrupt(), interrupt()).receipts('interrupt')).toMatchObject([
      ACCEPTED,
      ACCEPTED,
    ]);
    expect(given(running(), interrupt(), interrupt(), stopped).receipts('interrupt')).toMatchObject([
      done,
      done,
    ]);
  });

  it('keeps the worker, and never touches a later turn', () => {
    const next = given(running(), send(), interrupt(), stopped, start('2'));
    expect(orderFor(next.session)).toMatchObject({ action: 'run_turn', turn_id: '2' });
    next.when(interrupt('1')).thenNothing();
    next.when(end('2')).thenRecorded('checkpoint.committed', ended('2', 'completed'));
  });

  it.each(['paused', 'resuming', 'stopped', 'recovery_required', 'closed'])(
    'of an ended turn is a no-op while %s',
    (state) => given(inState[state]).when(interrupt()).thenNothing(),
  );

  it('is refused for a turn that has not started, even if a worker has claimed it', () =>
    given(create(), send(), claim()).when(interrupt()).thenRefused('TURN_NOT_STARTED'));

  it.each(['2', '0', '01', 'x'])('finds no turn %j', (turnId) =>
    given(inState.closed).when(interrupt(turnId)).thenRefused('NOT_FOUND'),
  );
});

describe('a cancel', () => {
  it('takes one turn out of the queue, and the rest keep their order', () => {
    const history = [...running(), send(), send(), cancel('2')];
    expect(given(history).receipts('cancel_turn')).toMatchObject([
      succeeded({ turn_id: '2', terminal: 'cancelled' }),
    ]);
    expect(viewAfter(history)).toMatchObject({ current_turn_id: '1', queued_turn_count: 1, revision: 0 });
    given(history, end('1')).when(start('2')).thenNothing();
    given(history, end('1')).when(start('3')).thenRecorded('turn.started');
  });

  it.each([
    ['pausing', [pause()]],
    ['paused', [pause(), end('1'), release()]],
    ['resuming', [pause(), end('1'), release(), resume()]],
    ['recovery_required', [expire()]],
    ['stopped', [expire(), recover('abandon')]],
  ])('works while %s', (state, steps) =>
    expect(
      given(running(), send(), steps)
        .when(cancel('2'))
        .thenRecorded('receipt.issued', ended('2', 'cancelled')).phase,
    ).toBe(state),
  );

  it('is refused for any turn that is not queued', () => {
    given(running()).when(cancel('1')).thenRefused('TURN_NOT_QUEUED');
    given(betweenTurns).when(cancel('1')).thenRefused('TURN_NOT_QUEUED');
    given(running()).when(cancel('2')).thenRefused('NOT_FOUND');
    given(inState.closed).when(cancel('1')).thenRefused('SESSION_CLOSED');
  });
});
