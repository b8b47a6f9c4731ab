import type { Profile } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { client, collect } from '../client.js';
import { useProfiles } from '../parts/catalog.js';
import { Field, FormButton, type Values } from '../parts/form.js';
import { refreshLists } from './refresh.js';

const numberOf = (text?: string): number | undefined => (text === undefined ? undefined : Number(text));

/** With no `profile`, it makes a new one. */
export function ProfileForm({ profile }: { profile?: Profile }): ReactNode {
  const others = useProfiles().data?.filter(({ id }) => id !== profile?.id) ?? [];

  async function save({ id = profile!.id, base_id, model, tools, request, idle }: Values): Promise<void> {
    // The route would replace its settings without a word.
    if (!profile && (await collect(client.profiles.list())).some((other) => other.id === id))
      throw new Error(`There is a profile ${id} already. Edit it, or choose another id.`);
    await client.profiles.set(id, {
      base_id,
      model,
      auto_allow_tools: tools === 'none' ? [] : tools?.split('\n').flatMap((tool) => tool.trim() || []),
      request_timeout_seconds: numberOf(request),
      idle_timeout_seconds: numberOf(idle),
    });
    await refreshLists('profiles');
  }

  const tools = profile?.auto_allow_tools;
  return (
    <FormButton
      {...(profile
        ? { label: 'Edit', title: `Edit: ${profile.id}` }
        : { label: 'New profile', className: 'primary' })}
      submit="Save"
      action={save}
    >
      {profile ? (
        <p className="notice warn small">
          After a change, open sessions on this profile, or on one based on it, start no turn until they take
          the new settings.
        </p>
      ) : (
        <Field label="Id" hint="Workers claim sessions by it.">
          <input name="id" required autoComplete="off" />
        </Field>
      )}
      <Field label="Base" hint="Gives each setting that is left empty here.">
        <select name="base_id" defaultValue={profile?.base_id ?? ''}>
          <option value="">None</option>
          {others.map(({ id }) => (
            <option key={id}>{id}</option>
          ))}
        </select>
      </Field>
      <Field label="Model">
        <input name="model" defaultValue={profile?.model ?? ''} />
      </Field>
      <Field
        label="Tools allowed at once"
        hint="One a line. Write “none” to allow none, whatever is inherited."
      >
        <textarea name="tools" rows={2} defaultValue={tools ? tools.join('\n') || 'none' : ''} />
      </Field>
      <Field
        label="Request timeout, in seconds"
        hint="How long a request waits for an answer. 1800 by default."
      >
        <input name="request" type="number" min={1} defaultValue={profile?.request_timeout_seconds ?? ''} />
      </Field>
      <Field
        label="Idle timeout, in seconds"
        hint="Closes a session that stays idle this long. Off by default."
      >
        <input name="idle" type="number" min={1} defaultValue={profile?.idle_timeout_seconds ?? ''} />
      </Field>
    </FormButton>
  );
}
