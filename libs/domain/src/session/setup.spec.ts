import { block, catalogAfter, profile, unblock } from '../../test/catalogs.js';
import {
  ask,
  changeProfile,
  claim,
  create,
  end,
  follow,
  leaseOf,
  PERMISSION,
  release,
  running,
  send,
  setBudget,
  start,
  tick,
} from '../../test/commands.js';
import { given, wait } from '../../test/given.js';
import { betweenTurns, cannotStart, inState } from '../../test/histories.js';
import { ended, viewAfter } from '../../test/outcomes.js';
import { orderFor } from './work.js';

const blocked = catalogAfter(block('fake'));
const unblocked = catalogAfter(block('fake'), unblock('fake'));
const changed = catalogAfter(profile('fake', { model: 'newer' }));
const restored = catalogAfter(profile('fake', { model: 'newer' }), profile('fake'));
const withOther = catalogAfter(profile('other', { model: 'large' }));
const waiting = [...betweenTurns, send()];

describe('a catalog change', () => {
  it.each([
    ['PROFILE_BLOCKED', blocked, unblocked],
    ['CATALOG_MISMATCH', changed, restored],
  ])('holds queued turns as %s until it is undone', (code, trouble, undone) => {
    expect(viewAfter(waiting, follow(trouble))).toMatchObject({ attention: { code }, revision: 0 });
    given(waiting, follow(trouble)).when(start('2')).thenNothing();
    expect(viewAfter(waiting, follow(trouble), follow(undone)).attention).toBeNull();
    given(waiting, follow(trouble), follow(undone)).when(start('2')).thenRecorded('turn.started');
  });

  it('refuses messages for a block, and queues them for a mismatch', () => {
    given(betweenTurns, follow(blocked)).when(send()).thenRefused('PROFILE_BLOCKED', 'fake');
    given(betweenTurns, follow(changed)).when(send()).thenRecorded('turn.queued');
  });

  it('holds for a command that comes before the session was told', () => {
    given(betweenTurns)
      .when({ ...send(), catalog: blocked })
      .thenRefused('PROFILE_BLOCKED');
    given(waiting)
      .when({ ...start('2'), catalog: changed })
      .thenRecorded('session.catalog_changed');
  });

  it('lets the running turn finish', () => {
    given(running(), follow(blocked))
      .when(end('1'))
      .thenRecorded('checkpoint.committed', ended('1', 'completed'));
  });

  it('is told once, to open sessions that it concerns', () => {
    given(waiting, follow(blocked)).when(follow(blocked)).thenNothing();
    given(waiting).when(follow(withOther)).thenNothing();
    given(inState.closed).when(follow(blocked)).thenNothing();
  });

  it('is not undone by a node with an older catalog', () =>
    given(waiting, follow(blocked)).when(follow(catalogAfter())).thenNothing());

  it('shows a block before a mismatch, and that before a spent budget', () => {
    const broke = [...waiting, setBudget({ tokenLimit: 0 })];
    const both = catalogAfter(profile('fake', { model: 'newer' }), block('fake'));
    expect(viewAfter(broke, follow(both)).attention.code).toBe('PROFILE_BLOCKED');
    expect(viewAfter(broke, follow(changed)).attention.code).toBe('CATALOG_MISMATCH');
  });
});

describe('a profile change', () => {
  const toOther = (revision = 0) => changeProfile('other', withOther, revision);

  it.each(
    Object.entries({
      created: [create()],
      active: betweenTurns,
      pausing: [...inState.pausing, end('1')],
      paused: inState.paused,
      resuming: inState.resuming,
      stopped: inState.stopped,
      closing: [...inState.closing, end('1')],
      recovery_required: cannotStart,
    }),
  )('works in %s, and raises the revision by one', (_, history) => {
    const { revision, admission_state, checkpoint_revision } = viewAfter(history);
    expect(viewAfter(history, toOther(revision))).toMatchObject({
      profile_id: 'other',
      revision: revision + 1,
      admission_state,
      checkpoint_revision,
    });
  });

  it('is refused for an unknown profile, a closed session, a stale revision and a running turn, in that order', () => {
    given(inState.closed)
      .when(changeProfile('none', withOther, 9))
      .thenRefused('NOT_FOUND', 'profile_id');
    given(inState.closed).when(toOther(9)).thenRefused('SESSION_CLOSED');
    given(running()).when(toOther(9)).thenRefused('REVISION_CONFLICT');
    given(running()).when(toOther()).thenRefused('TURN_RUNNING');
  });

  it('leads away from a blocked profile, but not to one', () => {
    const catalog = catalogAfter(profile('other'), block('fake'));
    const moved = [...waiting, follow(catalog), changeProfile('other', catalog)];
    expect(viewAfter(moved).attention).toBeNull();
    given(moved)
      .when(changeProfile('fake', catalog, 1))
      .thenRefused('PROFILE_BLOCKED');
  });

  it('to the same profile takes its new settings', () => {
    const { session } = given(waiting, follow(changed), changeProfile('fake', changed));
    expect(session).toMatchObject({ setup: { profile: { model: 'newer' } }, standing: { mismatch: null } });
  });

  it('sends the worker away, and leaves queued turns to the next', () => {
    expect(orderFor(given(waiting, toOther()).session).action).toBe('release');
    given(waiting, toOther()).when(start('2')).thenNothing();
    given(waiting, toOther(), release(), claim())
      .when(start('2', leaseOf(2)))
      .thenRecorded('turn.started');
  });

  it('loses nothing to a worker that stays', () => {
    given(waiting, toOther(), wait(30), tick(), claim())
      .when(start('2', leaseOf(2)))
      .thenRecorded('turn.started');
  });
});

describe('auto_allow_tools', () => {
  const profile = { auto_allow_tools: ['Bash'] };
  const resolved = (action: string) => ({ type: 'request.resolved', payload: { action } });

  it('grants a listed tool at once', () => {
    given(running({ profile })).when(ask()).thenRecorded('request.opened', resolved('allow'));
  });

  it.each(['bash', 'Bash2', 'Write'])('leaves %s to a person', (tool) => {
    given(running({ profile }))
      .when(ask({ ...PERMISSION, tool }))
      .thenRecorded('request.opened');
  });

  it('grants nothing in a consultiva session', () => {
    given(running({ profile, kind: 'consultiva' }))
      .when(ask())
      .thenRecorded('request.opened', resolved('deny'));
  });
});
