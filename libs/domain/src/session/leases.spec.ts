import {
  claim,
  content,
  create,
  end,
  expire,
  leaseOf,
  moveTo,
  output,
  release,
  running,
  send,
  start,
} from '../../test/commands.js';
import { given, timeOf } from '../../test/given.js';
import { claimableSince } from './leases.js';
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
    expect(claimableSince(given(create(), send(), send()).session)).toBe(timeOf(3)));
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

    it('is not released', () => given(reclaimed).when(release(lease)).thenNothing());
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
