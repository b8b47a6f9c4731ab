import type { Session } from '@turnlog/sdk';
import type { ReactNode } from 'react';

export type Tone = 'good' | 'info' | 'warn' | 'bad';

export function Badge({ tone, children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone ?? ''}`}>{children}</span>;
}

/** A name can be changed or imitated, so its id always stands beside it. */
export function Named({ name, id }: { name?: string | null; id: string }): ReactNode {
  return (
    <>
      {name && name !== id && (
        <>
          <bdi>{name}</bdi>{' '}
        </>
      )}
      <span className="id">#{id}</span>
    </>
  );
}

/** `by` is `system`, `user:<id>` or `key:<id>`. */
export function Caller({ by, nameOf }: { by: string; nameOf(id: string): string | undefined }): ReactNode {
  const [kind, id] = by.split(':');
  if (!id) return by;
  return (
    <>
      {kind} <Named name={nameOf(id)} id={id} />
    </>
  );
}

const STATUSES: Record<Session['status'], [string, Tone?]> = {
  needs_input: ['Needs input', 'warn'],
  running: ['Running', 'good'],
  failed: ['Failed', 'bad'],
  queued: ['Queued', 'info'],
  stopped: ['Interrupted'],
  idle: ['Idle'],
};

const STATES: Record<Exclude<Session['admission_state'], 'active'>, [string, Tone?]> = {
  pausing: ['Pausing', 'info'],
  paused: ['Paused'],
  resuming: ['Resuming', 'info'],
  stopping: ['Stopping', 'info'],
  stopped: ['Stopped'],
  recovery_required: ['Needs recovery', 'bad'],
  closing: ['Closing', 'info'],
  closed: ['Closed'],
};

/** The admission state, unless it is the usual one, and the status where that adds something. */
export function SessionBadges({
  session: { status, admission_state: state },
}: {
  session: Session;
}): ReactNode {
  const addsStatus =
    status === 'running' || status === 'needs_input' || (status === 'failed' && state === 'closed');
  const shown =
    state === 'active' ? [STATUSES[status]] : [STATES[state], ...(addsStatus ? [STATUSES[status]] : [])];
  return shown.map(([text, tone]) => (
    <Badge key={text} tone={tone}>
      {text}
    </Badge>
  ));
}

const ATTENTION_TITLES: Record<string, string> = {
  CLOSED_ABNORMALLY: 'Closed abnormally',
  WORKER_LOST: 'The worker was lost during a turn',
  OUTCOME_UNKNOWN: 'A turn’s outcome is unknown',
  STARTUP_FAILED: 'The agent could not start',
  RESTORE_FAILED: 'The checkpoint could not be restored',
  PAUSE_BLOCKED: 'The pause is waiting for the turn',
  CLOSE_BLOCKED: 'The close is waiting for the turn',
  PROFILE_BLOCKED: 'The profile is blocked',
  CATALOG_MISMATCH: 'The profile or repository has changed',
  BUDGET_EXCEEDED: 'The budget is used up',
  TRANSCRIPT_LIMIT: 'The transcript is at or near its limit',
  CONTEXT_GAP: 'The agent lacks a turn that ran',
};

export const attentionTitle = (code: string): string => ATTENTION_TITLES[code] ?? code;
