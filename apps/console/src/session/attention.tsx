import type { Attention, Scope, Session } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { client } from '../client.js';
import { useProfiles } from '../parts/catalog.js';
import { Field, FormButton } from '../parts/form.js';
import { attentionTitle } from '../parts/labels.js';
import { optionOf } from '../sessions/filters.js';
import { useIdentity } from '../shell/identity.js';
import { BudgetButton } from './budget.js';
import { refresh } from './queries.js';
import { RecoveryDecisions } from './recovery.js';
import { inWords } from './transcript/remarks.js';

function explain({ code, reason, turn_id, profile_id }: Attention, needsDecision: boolean): string {
  const cause = reason ? ` Cause: ${inWords(reason)}` : '';
  switch (code) {
    case 'CLOSED_ABNORMALLY':
      return `It cannot be reopened. Start a new session to go on.${cause}`;
    case 'WORKER_LOST':
    case 'OUTCOME_UNKNOWN':
      return `Turn ${turn_id} may have done all, some or none of its work. Check what it changed, then decide how it counts.${cause}`;
    case 'STARTUP_FAILED':
    case 'RESTORE_FAILED':
      return needsDecision
        ? `It has failed three times. Mend the cause and try again, or go on without the checkpoint.${cause}`
        : `It is tried again by itself. After the third failure, an admin decides.${cause}`;
    case 'PAUSE_BLOCKED':
    case 'CLOSE_BLOCKED':
      return reason === 'pending_request'
        ? 'The turn waits for an answer. Answer its request, or interrupt it.'
        : 'The turn is still running. Wait for it, or interrupt it.';
    case 'PROFILE_BLOCKED':
      return `No turn starts while profile ${profile_id} is blocked. An admin can unblock it under Operations, or the session can move to another.`;
    case 'CATALOG_MISMATCH':
      return 'Messages wait until the session takes the new settings, or an admin restores the old ones.';
    case 'BUDGET_EXCEEDED':
      return `The session has reached its ${reason === 'tokens' ? 'token' : 'cost'} limit. Messages wait until an admin raises it.`;
    case 'TRANSCRIPT_LIMIT':
      return reason === 'over_limit'
        ? 'It is full, and takes no more messages. Start a new session to go on.'
        : 'It is over 80% full, and takes no more messages once it is full. Move to a new session soon.';
    case 'CONTEXT_GAP':
      return `${reason === 'checkpoint_failed' ? 'A checkpoint failed' : 'The session was recovered'}, so the agent may not know all that was done. Tell it in your next message. This clears when a turn completes.`;
    default:
      return `The log tells more.${cause}`;
  }
}

function ProfileButtons({ session }: { session: Session }): ReactNode {
  const { id, revision, profile_id: current, status, attention } = session;
  const others = useProfiles().data?.filter((each) => !each.blocked && each.id !== current) ?? [];
  const moveTo = (profile_id: string): Promise<unknown> =>
    client.sessions
      .setProfile(id, { profile_id, expected_revision: revision })
      .finally(() => refresh(id, 'state'));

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
        <FormButton label="Move to another profile" isBound submit="Move" action={({ profile }) => moveTo(profile!)}>
          <Field label="Profile" hint="The session keeps its checkpoint.">
            <select name="profile">{others.map(optionOf)}</select>
          </Field>
        </FormButton>
      )}
    </>
  );
}

function WayOut({ session, code }: { session: Session; code: string }): ReactNode {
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

export function AttentionNotice({ session }: { session: Session }): ReactNode {
  const { attention, admission_state: state } = session;
  if (!attention) return null;
  return (
    <section className="notice warn stack" aria-label="Attention">
      <div role="status">
        <h2>{attentionTitle(attention.code)}</h2>
        <p className="plain">{explain(attention, state === 'recovery_required')}</p>
      </div>
      <div className="row">
        <WayOut session={session} code={attention.code} />
      </div>
    </section>
  );
}
