import {
  claim,
  content,
  create,
  end,
  expire,
  failStart,
  leaseOf,
  moveTo,
  output,
  pause,
  release,
  running,
  send,
  start,
  tick,
} from '../../test/commands.js';
import { given, timeOf, wait } from '../../test/given.js';
import { betweenTurns, cannotRestore, cannotStart, failedStarts, inState } from '../../test/histories.js';
import { viewAfter } from '../../test/outcomes.js';
import { claimableSince } from './leases.js';
import { nextDeadline } from './timers.js';
import { lifecycleView, runView } from './views.js';

describe('a claim', () => {
  it('takes a session with input waiting, and starts no turn', () => {
    const session = given(create(), send())
      .when(claim())
      .thenRecorded({ type: 'lease.acquired', payload: { epoch: 1 } });
    expect(runView(session).status).toBe('queued');
  });

  it('takes nothing that is idle or held', () => {
    given(create()).when(claim()).thenNothing();
    given(create(), send(), claim()).when(claim()).thenNothing();
  });

  it('is due since the oldest waiting message', () =>
    expect(claimableSince(given(create(), send(), send()).session)).toBe(Date.parse(timeOf(3))));
});

describe('a lease', () => {
  const reclaimed = [create(), send(), claim(), expire(), claim(), start('1', leaseOf(2))];

  describe.each([
    ['an earlier epoch', leaseOf(1)],
    ['another caller', leaseOf(2, 'key:other')],
  ])('named by %s', (_, lease) => {
    it.each([start('1', lease), output([content('note')], { lease }), end('1', { lease })])(
      'cannot $type',
      (command) => given(reclaimed).when(command).thenRefused('LEASE_LOST'),
    );

    it('is not released', () => given(reclaimed).when(release(lease)).thenRefused('LEASE_LOST'));
  });

  it('does not expire for an earlier epoch', () => given(reclaimed).when(expire(1)).thenNothing());
});

describe('a lost worker', () => {
  it('costs nothing between turns', () => {
    const session = given(running(), end('1'), send()).when(expire()).thenRecorded('lease.expired');
    expect(runView(session)).toMatchObject({ status: 'queued', admission_state: 'active', attention: null });
    expect(claimableSince(session)).not.toBeNull();
  });

  it.each([
    ['lease.expired', expire()],
    ['lease.released', release()],
  ])('leaves the running turn unknown and keeps queued input (%s)', (type, loss) => {
    const session = given(running(), send())
      .when(loss)
      .thenRecorded(
        type,
        { type: 'turn.ended', turnId: '1', payload: { status: 'outcome_unknown' } },
        'recovery.required',
      );
    expect(runView(session)).toMatchObject({
      status: 'failed',
      admission_state: 'recovery_required',
      attention: { code: 'WORKER_LOST' },
      queued_turn_count: 1,
      revision: 0,
    });
    expect(lifecycleView(session).status).toBe('active');
  });

  it('stops all work until a person decides', () => {
    given(running(), send(), expire()).when(claim()).thenNothing();
    given(running(), expire()).when(send()).thenRefused('RECOVERY_REQUIRED');
  });

  it('ends a closing session abnormally, without moving the revision', () => {
    const session = given(running(), moveTo('closing'))
      .when(expire())
      .thenRecorded('lease.expired', 'turn.ended', 'session.closed_abnormally');
    expect(session).toMatchObject({ terminationReason: 'heartbeat_timeout', revision: 1 });
  });
});

describe('a release', () => {
  it('can be sent twice, and leaves the next lease alone', () => {
    given(betweenTurns, release()).when(release()).thenNothing();
    given(betweenTurns, release(), send(), claim()).when(release()).thenNothing();
  });

  it('does not make a lost lease good', () =>
    given(betweenTurns, expire()).when(release()).thenRefused('LEASE_LOST'));

  it('puts a session that has just had a turn behind those that waited meanwhile', () => {
    const { session, after } = given(running(), send(), wait(100), end('1'), release());
    expect(claimableSince(session)).toBe(after('turn.ended', 0));
  });

  it('while resuming leaves the checkpoint to another worker', () =>
    void given(inState.resuming, claim(), release(leaseOf(2)))
      .when(claim())
      .thenRecorded({ payload: { epoch: 3 } }));
});

describe('a failed start', () => {
  const failed = (count: number) => [create(), send(), ...failedStarts(count)];

  it('asks for attention, keeps the turn queued, and counts once when sent twice', () => {
    expect(viewAfter(failed(1))).toMatchObject({
      status: 'queued',
      admission_state: 'active',
      attention: { code: 'STARTUP_FAILED', reason: 'no disk' },
    });
    given(failed(1)).when(failStart(1)).thenNothing();
  });

  it('is tried again after a wait that grows', () => {
    const [first, second] = [given(failed(1)), given(failed(2))].map(({ session, when, after }) => {
      when(claim()).thenNothing();
      return nextDeadline(session)! - after('lease.failed', 0);
    });
    expect([first, second]).toEqual([1000, 4000]);
    given(failed(2), wait(4), tick()).when(claim()).thenRecorded('lease.acquired');
  });

  it.each([
    ['STARTUP_FAILED', cannotStart],
    ['RESTORE_FAILED', cannotRestore],
  ])('needs a person the third time: %s', (code, history) => {
    expect(viewAfter(history)).toMatchObject({
      status: 'failed',
      admission_state: 'recovery_required',
      attention: { code },
    });
    expect(nextDeadline(given(history).session)).toBeNull();
    given(history).when(claim()).thenNothing();
  });

  it('is forgotten once a turn starts', () =>
    expect(viewAfter(failed(2), wait(4), tick(), claim(), start('1', leaseOf(3))).attention).toBeNull());

  it('does not hold up a pause', () =>
    expect(viewAfter(create(), send(), claim(), pause(), failStart(1))).toMatchObject({
      admission_state: 'paused',
      attention: null,
    }));
});
