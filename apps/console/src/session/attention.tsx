import type { Attention, Session } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { attentionTitle } from '../parts/labels.js';
import { inWords } from './transcript/remarks.js';
import { WayOut } from './way-out.js';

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
