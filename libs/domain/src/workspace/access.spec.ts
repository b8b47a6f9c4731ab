import { recorded } from '../../test/given.js';
import type { Draft } from '../event.js';
import { Refusal } from '../refusal.js';
import { callerOfKey, callerOfLogin, readingSight, SYSTEM } from './access.js';
import { applyToCredentials, credentialEvent, emptyCredentials } from './credentials.js';
import { applyToWorkspace } from './apply.js';
import { decideWorkspace, type WorkspaceCommand } from './decide.js';
import { type Scope, SCOPES, workspaceEvent } from './events.js';
import { emptyWorkspace } from './state.js';

/** A workspace with an owner, an admin and the members ann and bob. */
function team() {
  const workspace = emptyWorkspace();
  let seq = 0;
  const apply = (draft: Draft) => applyToWorkspace(workspace, recorded(draft, ++seq));
  for (const [id, role] of [
    ['owner', 'owner'],
    ['admin', 'admin'],
    ['ann', 'member'],
    ['bob', 'member'],
  ] as const)
    apply(workspaceEvent('user.created', { user_id: id, email: `${id}@example.com`, name: id, role }));

  const caller = (id: string) => callerOfKey(workspace, id) ?? callerOfLogin(workspace, 'login', id);
  /** Gives the refusal's code, or the types of the events. */
  function send(id: string, command: WorkspaceCommand) {
    const decision = decideWorkspace(workspace, command, id === 'system' ? SYSTEM : caller(id)!);
    if (decision instanceof Refusal) return decision.code;
    decision.forEach(apply);
    return decision.map(({ type }) => type);
  }
  return { workspace, apply, caller, send };
}

const key = (keyId: string, scopes: Scope[], kind?: 'service') =>
  ({ type: 'issueKey', keyId, name: keyId, scopes, kind, profileIds: null }) as const;
const project = { type: 'createProject', projectId: 'P', name: 'P' } as const;
const membership = (memberId: string, isMember = true) =>
  ({ type: 'setMember', projectId: 'P', memberId, isMember }) as const;
const removal = (userId: string) => ({ type: 'removeUser', userId }) as const;

describe('the workspace', () => {
  it('has project default before any event', () =>
    expect([...emptyWorkspace().projects.keys()]).toEqual(['default']));

  it('never passes over an event that it does not know', () =>
    expect(() => team().apply({ type: 'key.frozen', payloadJson: '{}' })).toThrow('key.frozen v1'));
});

describe('users', () => {
  it('always include an owner', () => {
    const { send } = team();
    expect(send('owner', removal('owner'))).toBe('LAST_OWNER');
    send('owner', {
      type: 'createUser',
      userId: 'heir',
      email: 'heir@example.com',
      name: 'Heir',
      role: 'owner',
    });
    expect(send('heir', removal('owner'))).toEqual(['user.removed']);
    expect(send('heir', removal('heir'))).toBe('LAST_OWNER');
  });

  it('take their personal keys and memberships with them', () => {
    const { send, caller, workspace } = team();
    for (const command of [project, key('personal', ['audit']), key('service', ['audit'], 'service')])
      send('admin', command);
    send('owner', removal('admin'));
    expect(['admin', 'personal', 'service'].filter(caller)).toEqual(['service']);
    expect(workspace.projects.get('P')!.memberIds.size).toBe(0);
  });
});

describe('keys', () => {
  it('act as their user, with their own scopes', () => {
    const { send, caller } = team();
    send('ann', key('K', ['sessions:read']));
    expect(caller('K')).toMatchObject({
      by: 'key:K',
      actor: { kind: 'user', id: 'ann' },
      scopes: ['sessions:read'],
      sight: caller('ann')!.sight,
    });
  });

  it('of an owner make no owner unless they have every scope', () => {
    const { send } = team();
    const heir = {
      type: 'createUser',
      userId: 'heir',
      email: 'heir@example.com',
      name: 'heir',
      role: 'owner',
    } as const;
    send('owner', key('narrow', ['admin']));
    send('owner', key('whole', [...SCOPES]));
    expect(send('narrow', heir)).toBe('FORBIDDEN');
    expect(send('whole', heir)).toEqual(['user.created']);
  });

  it('make no more keys without the scope admin', () => {
    const { send } = team();
    send('owner', key('K', ['sessions:read']));
    expect(send('K', key('L', ['sessions:read']))).toBe('FORBIDDEN');
  });

  it('read all with audit, and change no more than without', () => {
    const { send, caller } = team();
    send('admin', key('K', ['audit', 'sessions:write'], 'service'));
    expect(readingSight(caller('K')!)).toBeNull();
    expect(caller('K')!.sight).toEqual({ createdBy: ['K'], projectId: [], agentId: [] });
  });
});

describe('projects', () => {
  it('record a change of members once', () => {
    const { send } = team();
    send('ann', project);
    expect([true, true, false, false].map((isMember) => send('ann', membership('bob', isMember)))).toEqual([
      ['project.member_added'],
      [],
      ['project.member_removed'],
      [],
    ]);
  });

  it('link one technical session', () => {
    const { send, workspace } = team();
    const link = (repositoryId: string, sessionId: string) =>
      send('system', { type: 'bootstrapProject', projectId: 'default', repositoryId, sessionId });
    link('repo', 'S1');
    expect(link('repo', 'S2')).toEqual([]);
    expect(link('other', 'S2')).toBe('TECHNICAL_SESSION_EXISTS');
    expect(workspace.projects.get('default')!.bootstrap).toMatchObject({
      repository_id: 'repo',
      session_id: 'S1',
    });
  });
});

describe('credentials', () => {
  function credentialsAfter(...drafts: Draft[]) {
    const credentials = emptyCredentials();
    drafts.forEach((draft, index) => applyToCredentials(credentials, recorded(draft, index + 1)));
    return credentials;
  }
  const login = (id: string, user_id: string, expires_at = '2100-01-01T00:00:00.000Z') =>
    credentialEvent('credential.login_started', { id, digest: id, user_id, expires_at });

  it('never let a password hash pass for a key', () => {
    const credentials = credentialsAfter(
      credentialEvent('credential.key_stored', { id: 'K', digest: 'key-digest' }),
      credentialEvent('credential.password_stored', { id: 'U', digest: 'password-digest' }),
    );
    expect([...credentials.keyIdsByHash]).toEqual([['key-digest', 'K']]);
    expect([...credentials.passwordHashesByUserId]).toEqual([['U', 'password-digest']]);
  });

  it("drop expired logins, and at a new password that user's others", () => {
    const { loginsByHash } = credentialsAfter(
      login('expired', 'bob', '2000-01-01T00:00:00.000Z'),
      login('kept', 'ann'),
      login('other', 'ann'),
      login('bob', 'bob'),
      credentialEvent('credential.password_stored', { id: 'ann', digest: 'new', kept_login_id: 'kept' }),
    );
    expect([...loginsByHash.keys()]).toEqual(['kept', 'bob']);
  });
});
