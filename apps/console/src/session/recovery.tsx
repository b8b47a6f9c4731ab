import type { RecoveryDecisionKind, Session } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { client } from '../client.js';
import { Field, FormButton } from '../parts/form.js';
import { refreshSession } from './queries.js';

const DECISIONS: Record<RecoveryDecisionKind, [label: string, effect: string]> = {
  abandon: [
    'Abandon the turn',
    'The turn counts as cancelled, and is never run again. Whatever it did is not undone. The session is then stopped, and can be resumed.',
  ],
  confirm_completed: [
    'Confirm it completed',
    'The turn counts as completed. The session is then stopped, and can be resumed.',
  ],
  retry_restore: ['Try again', 'A worker tries again, from the last checkpoint if there is one.'],
  start_fresh: [
    'Start fresh',
    'The session goes on without its checkpoint, so the agent loses its files. The log stays.',
  ],
  close: ['Close the session', 'A closed session can be read, but never reopened.'],
};

/** The decisions that apply to a session in `recovery_required`. */
export function RecoveryDecisions({ session: { id, revision, attention } }: { session: Session }): ReactNode {
  const turnId = attention?.turn_id;
  const decisions: RecoveryDecisionKind[] = turnId
    ? ['abandon', 'confirm_completed', 'close']
    : ['retry_restore', 'start_fresh', 'close'];

  return decisions.map((decision) => (
    <FormButton
      key={decision}
      label={DECISIONS[decision][0]}
      className={decision === 'close' ? 'danger' : undefined}
      isBound
      submit="Decide"
      action={({ reason, evidence_ref }) =>
        client.sessions.recoveryDecisions
          .create(id, {
            decision,
            expected_revision: revision,
            reason: reason!,
            target_turn_id: decision === 'close' ? undefined : turnId,
            evidence_ref,
          })
          .finally(() => refreshSession(id, 'state'))
      }
    >
      {turnId && <p>This decision is about turn {turnId}.</p>}
      <p>{DECISIONS[decision][1]}</p>
      <Field label="Reason" hint="It is kept in the log.">
        <input name="reason" required />
      </Field>
      {decision === 'confirm_completed' && (
        <Field
          label="Evidence"
          hint="Where it can be seen that the work was done, such as a commit or a link."
        >
          <input name="evidence_ref" required />
        </Field>
      )}
    </FormButton>
  ));
}
