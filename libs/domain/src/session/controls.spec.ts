import {
  ask,
  claim,
  close,
  control,
  create,
  end,
  expire,
  leaseOf,
  pause,
  ready,
  release,
  resume,
  running,
  send,
  start,
  terminate,
} from '../../test/commands.js';
import { given } from '../../test/given.js';
import { betweenTurns, inState } from '../../test/histories.js';
import { ACCEPTED, ended, succeeded, viewAfter } from '../../test/outcomes.js';
import { CONTROLS } from './admission.js';
import { lifecycleView } from './views.js';
import { orderFor } from './work.js';

const [PAUSED, RESUMING, STOPPED, RECOVERY, CLOSING, CLOSED] = [
  'SESSION_PAUSED',
  'SESSION_RESUMING',
  'SESSION_STOPPED',
  'RECOVERY_REQUIRED',
  'SESSION_CLOSING',
  'SESSION_CLOSED',
];

// The columns are a message, then pause, resume, terminate and close.
const TABLE = {
  active: ['active', 'pausing', 'SESSION_NOT_PAUSED', 'stopping', 'closing'],
  pausing: [PAUSED, PAUSED, 'active', 'stopping', PAUSED],
  paused: [PAUSED, PAUSED, 'resuming', 'stopped', 'closed'],
  resuming: [RESUMING, RESUMING, RESUMING, 'stopping', RESUMING],
  stopping: [STOPPED, STOPPED, STOPPED, STOPPED, STOPPED],
  stopped: [STOPPED, STOPPED, 'resuming', STOPPED, 'closed'],
  recovery_required: [RECOVERY, RECOVERY, RECOVERY, RECOVERY, RECOVERY],
  closing: [CLOSING, CLOSING, CLOSING, 'closed', CLOSING],
  closed: [CLOSED, CLOSED, CLOSED, CLOSED, CLOSED],
};

describe.each(Object.entries(TABLE))('a session that is %s', (state, row) => {
  const history = [...inState[state], ...(state === 'resuming' ? [claim()] : [])];
  const { revision } = given(history).session;

  it.each(['message', ...CONTROLS].map((name, column) => [name, row[column]]))(
    'answers %s with %s',
    (name, outcome) => {
      const command = name === 'message' ? send() : control(name, revision);
      if (outcome === outcome.toUpperCase()) return given(history).when(command).thenRefused(outcome);
      expect(viewAfter(history, command)).toMatchObject({
        admission_state: outcome,
        revision: name === 'message' ? revision : revision + 1,
      });
    },
  );

  it.each(CONTROLS)('judges the revision of %s after being closed, and before its state', (name) =>
    given(history)
      .when(control(name, revision + 1))
      .thenRefused(state === 'closed' ? CLOSED : 'REVISION_CONFLICT'),
  );
});

describe('a control with nothing to wait for', () => {
  it.each([
    ['pause', 'paused', 'active'],
    ['terminate', 'stopped', 'active'],
    ['close', 'closed', 'closed'],
  ] as const)('activates a new session, and %s ends %s at once', (name, state, status) => {
    const { session, receipts } = given(create(), control(name, 0));
    expect(receipts(name)).toMatchObject([succeeded({ admission_state: state })]);
    expect(session).toMatchObject({ phase: state, revision: 1 });
    expect(lifecycleView(session).status).toBe(status);
  });

  it('resumes at once when there is no checkpoint', () => {
    const { session, receipts } = given(create(), send(), pause(), resume());
    expect(receipts('resume')).toMatchObject([succeeded({ admission_state: 'active' })]);
    expect(session).toMatchObject({ phase: 'active', revision: 2 });
  });

  it('still logs closing before closed', () =>
    void given(create())
      .when(close())
      .thenRecorded(
        'receipt.issued',
        'session.activated',
        'session.closing',
        'receipt.settled',
        'session.closed',
      ));
});

describe('a pause', () => {
  const pausing = [...running(), send(), pause()];

  it('lets the running turn finish, and starts no other', () => {
    expect(orderFor(given(pausing).session)).toMatchObject({ action: 'run_turn', turn_id: '1' });
    expect(orderFor(given(pausing, end('1')).session).action).toBe('release');
    given(pausing, end('1')).when(start('2')).thenNothing();
  });

  it('ends when the worker has gone, with the checkpoint and the queue kept', () => {
    expect(given(pausing, end('1')).receipts('pause')).toMatchObject([ACCEPTED]);
    const history = [...pausing, end('1'), release()];
    expect(given(history).receipts('pause')).toMatchObject([succeeded({ admission_state: 'paused' })]);
    expect(viewAfter(history)).toMatchObject({
      status: 'stopped',
      checkpoint_revision: 0,
      queued_turn_count: 1,
      revision: 1,
    });
    given(history).when(claim()).thenNothing();
  });

  it('that is taken back gives the worker a new order, although the action is the same', () => {
    const [before, after] = [given(betweenTurns), given(betweenTurns, pause(), resume())].map(({ session }) =>
      orderFor(session),
    );
    expect(after.action).toBe(before.action);
    expect(after.tag).not.toBe(before.tag);
  });
});

describe('a resume', () => {
  const restoring = [...running(), send(), pause(), end('1'), release(), resume(), claim()];

  it('lasts until a worker has restored the checkpoint, and starts no turn before', () => {
    expect(viewAfter(restoring)).toMatchObject({ admission_state: 'resuming', status: 'queued' });
    expect(orderFor(given(restoring).session).action).toBe('confirm_ready');
    given(restoring)
      .when(start('2', leaseOf(2)))
      .thenNothing();

    const restored = given(restoring, ready());
    expect(restored.receipts('resume')).toMatchObject([succeeded({ admission_state: 'active' })]);
    restored.when(ready()).thenNothing();
    restored.when(start('2', leaseOf(2))).thenRecorded('turn.started');
  });

  it('is not revived by a worker that is ready after a terminate', () =>
    given(restoring, terminate(2)).when(ready()).thenNothing());
});

describe('a terminate', () => {
  const stopping = [...running(), send(), terminate()];

  it('cancels queued input at once, and orders a kill', () => {
    const session = given(running(), send())
      .when(terminate())
      .thenRecorded('receipt.issued', 'session.terminate_requested', ended('2', 'cancelled'));
    expect(orderFor(session).action).toBe('kill');
  });

  it.each([release(), expire()])(
    'leaves the running turn unknown after $type, which is no failure',
    (gone) => {
      expect(viewAfter(stopping, gone)).toMatchObject({
        status: 'stopped',
        admission_state: 'recovery_required',
        attention: { code: 'OUTCOME_UNKNOWN', turn_id: '1' },
        revision: 1,
      });
      expect(given(stopping, gone).session.lastEndedTurn).toMatchObject({
        id: '1',
        status: 'outcome_unknown',
      });
      expect(given(stopping, gone).receipts('terminate')).toMatchObject([
        succeeded({ admission_state: 'recovery_required' }),
      ]);
    },
  );

  it.each([end('1'), ask()])('takes no $type from the killed run', (command) =>
    given(stopping).when(command).thenRefused('SESSION_STOPPED'),
  );

  it('of a closing session is an abnormal close that is no failure', () =>
    expect(viewAfter(inState.closing, terminate(1))).toMatchObject({
      status: 'stopped',
      termination_reason: 'killed',
      attention: { code: 'CLOSED_ABNORMALLY', reason: 'killed' },
      revision: 2,
    }));
});

it('a close cancels queued input, drains, and moves the revision once', () => {
  const draining = [...running(), send(), close()];
  expect(viewAfter(draining)).toMatchObject({ status: 'running', queued_turn_count: 0, closed_at: null });
  expect(viewAfter(draining, end('1')).admission_state).toBe('closing');
  expect(viewAfter(draining, end('1'), release())).toMatchObject({
    admission_state: 'closed',
    revision: 1,
    closed_at: expect.any(String),
    termination_reason: null,
    attention: null,
  });
});

it.each([
  ['pause', 'paused'],
  ['terminate', 'stopped'],
  ['close', 'closed'],
] as const)('a pending %s goes on to %s when the worker is lost between turns', (name, state) => {
  expect(given(betweenTurns, control(name, 0)).receipts(name)).toMatchObject([ACCEPTED]);
  const { session, receipts } = given(betweenTurns, control(name, 0), expire());
  expect(receipts(name)).toMatchObject([succeeded({ admission_state: state })]);
  expect(session.phase).toBe(state);
});
