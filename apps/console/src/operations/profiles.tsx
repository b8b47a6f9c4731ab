import type { Profile } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { client } from '../client.js';
import { useProfiles } from '../parts/catalog.js';
import { FormButton } from '../parts/form.js';
import { Badge } from '../parts/labels.js';
import { Loaded } from '../parts/states.js';
import { useMay } from '../shell/identity.js';
import { duration } from '../parts/duration.js';
import { Item, Items, Section } from './layout.js';
import { ProfileForm } from './profile-form.js';
import { refreshLists } from './refresh.js';

function hasBlockedBase({ base_id }: Profile, profiles: Profile[]): boolean {
  const base = profiles.find(({ id }) => id === base_id);
  return base !== undefined && (base.blocked || hasBlockedBase(base, profiles));
}

export function Profiles(): ReactNode {
  const isAdmin = useMay('admin');
  return (
    <Section
      title="Profiles"
      about="A profile names a kind of worker and its settings. What it leaves out comes from its base, or is the default."
      actions={isAdmin && <ProfileForm />}
    >
      <Loaded query={useProfiles()}>
        {(profiles) => (
          <Items>
            {profiles.map((profile) => (
              <Item
                key={profile.id}
                title={
                  <>
                    <bdi>{profile.id}</bdi> {profile.default && <Badge tone="good">Default</Badge>}{' '}
                    {profile.blocked && <Badge tone="bad">Blocked</Badge>}{' '}
                    {hasBlockedBase(profile, profiles) && <Badge tone="bad">Base blocked</Badge>}
                  </>
                }
                facts={{
                  Base: profile.base_id,
                  Model: profile.model ?? (profile.base_id ? null : 'the worker’s choice'),
                  'Allowed at once':
                    profile.auto_allow_tools && (profile.auto_allow_tools.join(', ') || 'no tool'),
                  'Request timeout':
                    profile.request_timeout_seconds && duration(profile.request_timeout_seconds),
                  'Idle timeout': profile.idle_timeout_seconds && duration(profile.idle_timeout_seconds),
                }}
                actions={isAdmin && <Actions profile={profile} />}
              />
            ))}
          </Items>
        )}
      </Loaded>
    </Section>
  );
}

const CHANGES = {
  makeDefault: ['Make default', 'New sessions that name no profile will take this one.'],
  block: [
    'Block',
    'Sessions on it, or on a profile based on it, take no messages and start no turns. Running turns finish.',
  ],
  unblock: ['Unblock', 'Its sessions take messages and start turns again.'],
} as const;

function Actions({ profile }: { profile: Profile }): ReactNode {
  const button = (change: keyof typeof CHANGES): ReactNode => {
    const [label, effect] = CHANGES[change];
    return (
      <FormButton
        label={label}
        title={`${label}: ${profile.id}`}
        className={change === 'block' ? 'danger' : undefined}
        submit={label}
        action={() => client.profiles[change](profile.id).then(() => refreshLists('profiles'))}
      >
        <p>{effect}</p>
      </FormButton>
    );
  };
  return (
    <>
      {!profile.default && button('makeDefault')}
      <ProfileForm profile={profile} />
      {button(profile.blocked ? 'unblock' : 'block')}
    </>
  );
}
