/** What a person can do about a session's attention. */
import type { Scope, Session } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { client } from '../client.js';
import { useProfiles } from '../parts/catalog.js';
import { Field, FormButton, optionOf } from '../parts/form.js';
import { useIdentity } from '../shell/identity.js';
import { BudgetButton } from './budget.js';
import { refreshSession } from './queries.js';
import { RecoveryDecisions } from './recovery.js';

function ProfileButtons({ session }: { session: Session }): ReactNode {
  const { id, revision, profile_id: current, status, attention } = session;
  const others = useProfiles().data?.filter((each) => !each.blocked && each.id !== current) ?? [];
  const moveTo = (profile_id: string): Promise<unknown> =>
    client.sessions
      .setProfile(id, { profile_id, expected_revision: revision })
      .finally(() => refreshSession(id, 'state'));

  if (status === 'running' || status === 'needs_input')
    return <p>The profile can be changed once this turn has ended.</p>;
  return (
    <>
      {attention?.code === 'CATALOG_MISMATCH' && (
        <FormButton label="Take the new settings" isBound submit="Take them" action={() => moveTo(current)}>
          <p>
            The session keeps its checkpoint, and goes on with its profile and repository as they are now.
          </p>
        </FormButton>
      )}
      {others.length > 0 && (
        <FormButton
          label="Move to another profile"
          isBound
          submit="Move"
          action={({ profile }) => moveTo(profile!)}
        >
          <Field label="Profile" hint="The session keeps its checkpoint.">
            <select name="profile">{others.map(optionOf)}</select>
          </Field>
        </FormButton>
      )}
    </>
  );
}

export function WayOut({ session, code }: { session: Session; code: string }): ReactNode {
  const { scopes } = useIdentity();
  const needing = (scope: Scope, buttons: ReactNode): ReactNode =>
    scopes.includes(scope) ? buttons : <p>Ask an admin, and give them this page’s address.</p>;

  if (session.admission_state === 'recovery_required')
    return needing('sessions:recover', <RecoveryDecisions session={session} />);
  if (code === 'BUDGET_EXCEEDED')
    return needing('admin', <BudgetButton sessionId={session.id} label="Raise the budget" />);
  if (code === 'PROFILE_BLOCKED' || code === 'CATALOG_MISMATCH')
    return needing('sessions:control', <ProfileButtons session={session} />);
  if (code === 'CLOSED_ABNORMALLY' || code === 'TRANSCRIPT_LIMIT')
    return (
      <Link to={`/?${new URLSearchParams({ project: session.project_id })}`}>
        Go to the project’s sessions
      </Link>
    );
  return null;
}
