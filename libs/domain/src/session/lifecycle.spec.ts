import {
  append,
  content,
  create,
  end,
  expire,
  moveTo,
  release,
  rename,
  running,
  send,
  start,
} from '../../test/commands.js';
import { given, timeOf } from '../../test/given.js';
import { inState } from '../../test/histories.js';
import { ended, succeeded, viewAfter } from '../../test/outcomes.js';
import { LIFECYCLE_STATUSES } from './lifecycle.js';
import { lifecycleView, runView } from './views.js';
import { orderFor } from './work.js';

const historyOf = {
  created: [create()],
  active: [create(), moveTo('active')],
  closing: [create(), moveTo('active'), moveTo('closing')],
  closed: [create(), moveTo('active'), moveTo('closing'), moveTo('closed')],
  closed_abnormally: [create(), moveTo('closed_abnormally', 'exception')],
};

const ALLOWED = [
  ['created', 'active', 0],
  ['active', 'closing', 1],
  ['closing', 'closed', 2],
  ['created', 'closed_abnormally', 1],
  ['active', 'closed_abnormally', 1],
  ['closing', 'closed_abnormally', 2],
] as const;

const FORBIDDEN = LIFECYCLE_STATUSES.flatMap((from) =>
  LIFECYCLE_STATUSES.map((to) => [from, to] as const),
).filter(([from, to]) => !ALLOWED.some((allowed) => allowed[0] === from && allowed[1] === to));

describe('a transition', () => {
  it.each(ALLOWED)('goes from %s to %s, at revision %i', (from, to, revision) => {
    const session = given(historyOf[from])
      .when(moveTo(to))
      .thenRecorded(to === 'active' ? 'session.activated' : `session.${to}`);
    const closedAt = to.startsWith('closed') ? timeOf(session.lastSeq) : null;
    expect(lifecycleView(session)).toMatchObject({ status: to, closedAt });
    expect(session.revision).toBe(revision);
  });

  it.each(FORBIDDEN)('does not go from %s to %s', (from, to) =>
    given(historyOf[from]).when(moveTo(to)).thenRefused('INVALID_TRANSITION', `from ${from} to ${to}`),
  );

  it('needs the right to recover when it leaves recovery_required', () => {
    given(running(), expire())
      .when(moveTo('closing', null, false))
      .thenRefused('FORBIDDEN', 'sessions:recover');
    const session = given(running(), expire()).when(moveTo('closing')).thenRecorded('session.closing');
    expect(runView(session)).toMatchObject({ admission_state: 'closing', attention: null });
  });
});

describe('closing', () => {
  const closing = [...running(), send(), moveTo('closing')];

  it('cancels queued turns and lets the running one finish', () => {
    const session = given(running(), send())
      .when(moveTo('closing'))
      .thenRecorded('session.closing', ended('2', 'cancelled'));
    expect(runView(session)).toMatchObject({ status: 'running', queued_turn_count: 0 });
  });

  it('takes no message, but still takes content', () => {
    given(closing).when(send()).thenRefused('SESSION_CLOSING');
    given(closing)
      .when(append([content('note')]))
      .thenRecorded('note');
  });

  it('cannot end while a turn runs', () =>
    given(closing).when(moveTo('closed')).thenRefused('INVALID_TRANSITION', 'turn 1'));

  it('starts no cancelled turn, and sends the worker away', () => {
    given(closing, end('1')).when(start('2')).thenNothing();
    expect(orderFor(given(closing, end('1')).session)).toEqual({
      action: 'release',
      turn_id: null,
      tag: expect.any(String),
    });
  });

  it('by a person has no termination reason', () =>
    expect(given(historyOf.closing, moveTo('closed', 'done')).session.terminationReason).toBeNull());
});

describe('closing abnormally', () => {
  it('makes the running turn unknown, cancels the rest and ends the lease', () => {
    given(running(), send())
      .when(moveTo('closed_abnormally'))
      .thenRecorded(ended('1', 'outcome_unknown'), ended('2', 'cancelled'), 'session.closed_abnormally');
    given(running(), moveTo('closed_abnormally')).when(end('1')).thenRefused('LEASE_LOST');
  });

  it.each([
    ['killed', 'stopped'],
    ['exception', 'failed'],
  ])('for the reason %s shows as %s', (reason, status) =>
    expect(runView(given(create(), moveTo('closed_abnormally', reason)).session)).toMatchObject({
      status,
      admission_state: 'closed',
      termination_reason: reason,
      attention: { code: 'CLOSED_ABNORMALLY', reason },
    }),
  );
});

describe.each(['closed', 'closed_abnormally'] as const)('a session that is %s', (status) => {
  it.each([send(), rename('late'), append([content('note')])])('refuses $type', (command) =>
    given(historyOf[status]).when(command).thenRefused('SESSION_CLOSED'),
  );
});

describe('a transition of a session under a control', () => {
  it.each(['pausing', 'paused', 'resuming', 'stopped', 'recovery_required'])(
    'goes from %s to closing, and stays there',
    (state) => {
      const { session } = given(inState[state]);
      expect(lifecycleView(session).status).toBe('active');
      expect(viewAfter(inState[state], moveTo('closing'))).toMatchObject({
        admission_state: 'closing',
        revision: session.revision + 1,
      });
      given(inState[state]).when(moveTo('active')).thenRefused('INVALID_TRANSITION');
    },
  );

  it('stays closing after the worker has gone', () =>
    expect(viewAfter(inState.pausing, moveTo('closing'), end('1'), release()).admission_state).toBe(
      'closing',
    ));

  it('does not overtake a terminate', () =>
    given(inState.stopping).when(moveTo('closing')).thenRefused('INVALID_TRANSITION'));

  it('finishes a close that only waits for the worker to go', () => {
    const { session, receipts } = given(inState.closing, end('1'), moveTo('closed'));
    expect(session).toMatchObject({ phase: 'closed', revision: 2, lease: null });
    expect(receipts('close')).toMatchObject([succeeded({ admission_state: 'closed' })]);
  });
});
