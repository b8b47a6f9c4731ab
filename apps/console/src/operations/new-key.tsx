import type { IssuedApiKey, NewApiKey, Scope } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { client } from '../client.js';
import { useProfiles } from '../parts/catalog.js';
import { Field, FormButton, type Values } from '../parts/form.js';
import { useIdentity, useMay } from '../shell/identity.js';
import { refreshLists } from './refresh.js';

const SCOPES: Record<Scope, string> = {
  'sessions:read': 'Read sessions, events and usage',
  'sessions:write': 'Create sessions and send messages',
  'sessions:control': 'Interrupt, pause, resume and close',
  'sessions:approve': 'Answer permissions and questions',
  'sessions:recover': 'Make recovery decisions',
  worker: 'Claim sessions and run their turns',
  audit: 'Read, export and check the whole log',
  admin: 'Manage users, keys and settings',
};

export function NewKey({ onIssued }: { onIssued(key: IssuedApiKey): void }): ReactNode {
  const { scopes: ownScopes } = useIdentity();
  const isAdmin = useMay('admin');
  const profiles = useProfiles().data ?? [];

  async function issue({ name, kind }: Values, all: FormData): Promise<void> {
    const scopes = all.getAll('scopes') as Scope[];
    if (scopes.length === 0) throw new Error('Choose at least one scope.');
    const profileIds = scopes.includes('worker') ? (all.getAll('profile_ids') as string[]) : [];
    const profile_ids = profileIds.length > 0 ? profileIds : undefined;
    onIssued(
      await client.apiKeys.create({ name: name!, kind: kind as NewApiKey['kind'], scopes, profile_ids }),
    );
    await refreshLists('keys');
  }

  return (
    <FormButton label="New key" className="primary" submit="Create key" action={issue}>
      <Field label="Name">
        <input name="name" required autoComplete="off" />
      </Field>
      {isAdmin && (
        <Field label="Kind">
          <select name="kind">
            <option value="personal">Personal: acts as you</option>
            <option value="service">Service: a caller of its own</option>
          </select>
        </Field>
      )}
      <fieldset className="operations-choices">
        <legend>Scopes</legend>
        {ownScopes.map((scope) => (
          <label key={scope}>
            <input type="checkbox" name="scopes" value={scope} defaultChecked={scope === 'sessions:read'} />
            <span>
              <code>{scope}</code> <span className="muted small">{SCOPES[scope]}</span>
            </span>
          </label>
        ))}
      </fieldset>
      <fieldset className="operations-choices operations-for-workers">
        <legend>Profiles that it may work on (all, if none is chosen)</legend>
        {profiles.map(({ id }) => (
          <label key={id}>
            <input type="checkbox" name="profile_ids" value={id} /> <code>{id}</code>
          </label>
        ))}
      </fieldset>
    </FormButton>
  );
}
