import { recorded } from '../../test/given.js';
import type { Draft } from '../event.js';
import { applyToCredentials, credentialStored, emptyCredentials } from './credentials.js';
import { applyToWorkspace, bootstrapProject, emptyWorkspace, workspaceEvent } from './workspace.js';

function workspaceAfter(drafts: readonly Draft[]) {
  const workspace = emptyWorkspace();
  drafts.forEach((draft, index) => applyToWorkspace(workspace, recorded(draft, index + 1)));
  return workspace;
}

describe('the workspace', () => {
  it('has project default before any event', () =>
    expect([...emptyWorkspace().projects.keys()]).toEqual(['default']));

  it('lets a key act as its user, with its own scopes', () => {
    const issued = workspaceEvent('key.issued', { key_id: 'K', name: 'ci', user_id: 'U', scopes: ['audit'] });
    expect(workspaceAfter([issued]).callersByKeyId.get('K')).toEqual({
      by: 'key:K',
      actor: { kind: 'user', id: 'U' },
      scopes: ['audit'],
    });
  });

  it('links one technical session to a project', () => {
    const link = bootstrapProject(emptyWorkspace().projects.get('default')!, 'repo', 'S1') as Draft[];
    const project = workspaceAfter(link).projects.get('default')!;
    expect(project.bootstrap).toMatchObject({ repository_id: 'repo', session_id: 'S1' });
    expect(bootstrapProject(project, 'repo', 'S2')).toEqual([]);
    expect(bootstrapProject(project, 'other', 'S2')).toMatchObject({ code: 'TECHNICAL_SESSION_EXISTS' });
  });

  it('never passes over an event that it does not know', () =>
    expect(() => workspaceAfter([{ type: 'key.frozen', payloadJson: '{}' }])).toThrow('key.frozen v1'));
});

describe('credentials', () => {
  it('never lets a password hash pass for a key', () => {
    const credentials = emptyCredentials();
    applyToCredentials(credentials, recorded(credentialStored('key', 'K', 'key-digest'), 1));
    applyToCredentials(credentials, recorded(credentialStored('password', 'U', 'password-digest'), 2));
    expect([...credentials.keyIdsByHash]).toEqual([['key-digest', 'K']]);
    expect([...credentials.passwordHashesByUserId]).toEqual([['U', 'password-digest']]);
  });
});
