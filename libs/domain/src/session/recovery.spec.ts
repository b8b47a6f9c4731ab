import {
  cancel,
  claim,
  end,
  expire,
  leaseOf,
  recover,
  resume,
  running,
  send,
  start,
} from '../../test/commands.js';
import { given } from '../../test/given.js';
import { cannotRestore, failedStarts, inState } from '../../test/histories.js';
import { ended, succeeded, viewAfter } from '../../test/outcomes.js';
import { RECOVERY_DECISIONS } from './events.js';

const lost = [...running(), send(), expire()];

describe('with a turn whose outcome is unknown', () => {
  describe.each([
    ['abandon', 'cancelled'],
    ['confirm_completed', 'completed'],
  ] as const)('%s', (decision, status) => {
    it(`makes it ${status}, and leaves the session stopped with its queue`, () => {
      const { session, receipts } = given(lost, recover(decision));
      expect(session.lastEndedTurn).toMatchObject({ id: '1', status });
      expect(receipts('recovery_decision')).toMatchObject([
        succeeded({ decision, admission_state: 'stopped' }),
      ]);
      expect(viewAfter(lost, recover(decision))).toMatchObject({
        status: 'stopped',
        admission_state: 'stopped',
        revision: 1,
        queued_turn_count: 1,
        attention: { code: 'CONTEXT_GAP' },
      });
    });

    it('must name it', () =>
      given(lost)
        .when(recover(decision, 0, '2'))
        .thenRefused('DECISION_NOT_APPLICABLE', 'must be 1'));

    it('finds it after another turn has ended', () =>
      expect(given(lost, cancel('2'), recover(decision)).session.lastEndedTurn).toMatchObject({
        id: '1',
        status,
      }));

    it('does not let it run again', () => {
      const resumed = given(lost, recover(decision), resume(), claim());
      resumed.when(start('1', leaseOf(2))).thenNothing();
      resumed.when(start('2', leaseOf(2))).thenRecorded('turn.started');
    });
  });

  it.each(['start_fresh', 'retry_restore'] as const)('%s does not apply', (decision) =>
    given(lost).when(recover(decision)).thenRefused('DECISION_NOT_APPLICABLE'),
  );

  it('close logs closing first, and moves the revision once', () =>
    expect(
      given(lost)
        .when(recover('close'))
        .thenRecorded(
          'receipt.issued',
          'recovery.decided',
          'session.closing',
          ended('2', 'cancelled'),
          'session.closed',
        ),
    ).toMatchObject({ phase: 'closed', revision: 1, terminationReason: null }));

  it('the gap in context lasts until a later turn completes', () => {
    const second = [...lost, recover('abandon'), resume(), claim(), start('2', leaseOf(2))];
    const ending = (status) => end('2', { status, lease: leaseOf(2) });
    expect(viewAfter(second, ending('failed')).attention).toMatchObject({ code: 'CONTEXT_GAP' });
    expect(viewAfter(second, ending('completed')).attention).toBeNull();
  });
});

describe('with a checkpoint that cannot be restored', () => {
  it('start_fresh drops it, and later ones take new numbers', () => {
    const fresh = [...cannotRestore, recover('start_fresh', 2)];
    expect(viewAfter(fresh)).toMatchObject({
      admission_state: 'active',
      revision: 3,
      checkpoint_revision: null,
      attention: { code: 'CONTEXT_GAP' },
    });
    const lease = leaseOf(5);
    expect(
      viewAfter(fresh, send(), claim(), start('2', lease), end('2', { lease })).checkpoint_revision,
    ).toBe(1);
  });

  it('retry_restore keeps it, and allows three more tries', () => {
    const retried = [...cannotRestore, recover('retry_restore', 2)];
    expect(viewAfter(retried)).toMatchObject({
      admission_state: 'active',
      checkpoint_revision: 0,
      attention: null,
    });
    expect(viewAfter(retried, send(), failedStarts(2, 5)).admission_state).toBe('active');
    expect(viewAfter(retried, send(), failedStarts(3, 5)).admission_state).toBe('recovery_required');
  });

  it.each(['abandon', 'confirm_completed'] as const)('%s does not apply', (decision) =>
    given(cannotRestore).when(recover(decision, 2)).thenRefused('DECISION_NOT_APPLICABLE'),
  );
});

it.each(RECOVERY_DECISIONS)('%s is judged by closed, then revision, then state', (decision) => {
  given(inState.closed).when(recover(decision, 9)).thenRefused('SESSION_CLOSED');
  given(inState.active).when(recover(decision, 9)).thenRefused('REVISION_CONFLICT');
  for (const state of ['active', 'pausing', 'paused', 'resuming', 'stopping', 'stopped', 'closing']) {
    const { session, when } = given(inState[state]);
    when(recover(decision, session.revision)).thenRefused('DECISION_NOT_APPLICABLE');
  }
});
