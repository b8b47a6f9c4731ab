/** The events that a reader cares about but that need only a line. The rest are in the log. */
import type { SessionEvent } from '@turnlog/sdk';
import { isEngineEvent } from '../../parts/events.js';
import { count, dollars } from '../../parts/format.js';
import { attentionTitle } from '../../parts/labels.js';

export interface Remark {
  text: string;
  /** Whether to say who did it. */
  isSigned?: boolean;
  detail?: string | null;
  isTrouble?: boolean;
}

/** Only the engine writes these, so their shapes can be trusted. */
type Payload = Record<string, string | null>;

const CODE = /^[a-z]+(_[a-z]+)+$/;

/** For the engine's codes. What a person wrote is shown as it is. */
export const inWords = (reason: string): string => (CODE.test(reason) ? reason.replaceAll('_', ' ') : reason);

const cause = (code?: string | null): string | null | undefined => code && inWords(code);

const signed =
  (text: string) =>
  ({ reason }: Payload): Remark => ({ text, isSigned: true, detail: reason });

const ENDINGS: Payload = {
  interrupted: 'was interrupted',
  cancelled: 'was cancelled',
  outcome_unknown: 'has an unknown outcome',
};

const DECISIONS: Payload = {
  abandon: 'Turn abandoned',
  confirm_completed: 'Turn confirmed as completed',
  start_fresh: 'Started fresh',
  retry_restore: 'Another try ordered',
  close: 'Closed',
};

const REMARKS: Record<string, (payload: Payload, turnId: string | null) => Remark | undefined> = {
  'session.created': signed('Session created'),
  'session.renamed': ({ title }) => ({
    text: title === null ? 'Title cleared' : 'Renamed',
    isSigned: true,
    detail: title,
  }),
  'session.catalog_changed': ({ blocked_by, mismatch }) => {
    if (blocked_by) return { text: `Held back: profile ${blocked_by} is blocked` };
    return { text: mismatch ? `Held back: its ${mismatch} has changed` : 'No longer held back' };
  },
  'session.profile_changed': ({ profile_id }) => ({ text: `Profile set to ${profile_id}`, isSigned: true }),
  'session.pause_requested': signed('Pause requested'),
  'session.paused': () => ({ text: 'Session paused' }),
  'session.resume_requested': signed('Resume requested'),
  'session.resumed': () => ({ text: 'Session resumed' }),
  'session.terminate_requested': signed('Terminate requested'),
  'session.stopped': () => ({ text: 'Session stopped' }),
  'session.drain_blocked': () => ({ text: 'Still waiting for the running turn' }),
  'session.closing': signed('Close requested'),
  'session.closed': ({ termination_reason }) => ({ text: 'Session closed', detail: termination_reason }),
  'session.closed_abnormally': ({ termination_reason }) => ({
    text: 'Session closed abnormally',
    detail: termination_reason,
    isTrouble: true,
  }),
  'usage.budget_set': ({ cost_limit_usd: cost, token_limit: tokens }) => ({
    text: 'Budget set',
    isSigned: true,
    detail: `${cost ? dollars(cost) : 'no cost limit'}, ${tokens === null ? 'no token limit' : `${count(Number(tokens))} tokens`}`,
  }),
  'checkpoint.committed': ({ failure }) =>
    failure ? { text: 'No checkpoint could be taken', detail: cause(failure), isTrouble: true } : undefined,
  'lease.failed': ({ code, reason }) => ({
    text: attentionTitle(code!),
    detail: cause(reason),
    isTrouble: true,
  }),
  'recovery.required': ({ code, reason }) => ({
    text: attentionTitle(code!),
    detail: cause(reason),
    isTrouble: true,
  }),
  'recovery.decided': ({ decision, reason, evidence_ref }) => ({
    text: DECISIONS[decision!] ?? decision!,
    isSigned: true,
    detail: evidence_ref ? `${reason} (evidence: ${evidence_ref})` : reason,
  }),
  'turn.interrupt_requested': ({ reason }) =>
    reason === 'requested'
      ? { text: 'Interrupt requested', isSigned: true }
      : { text: 'Told to stop', detail: cause(reason) },
  'turn.ended': ({ status, terminal_reason }, turnId) => ({
    text: `Turn ${turnId} ${ENDINGS[status!] ?? status}`,
    detail: cause(terminal_reason),
    isTrouble: status === 'failed' || status === 'outcome_unknown',
  }),
};

export function remarkOn(event: SessionEvent): Remark | undefined {
  const { type, payload, turnId } = event;
  if (isEngineEvent(event)) return REMARKS[type]?.(payload as Payload, turnId);
  // Any client can append the types below, but only a worker writes within a turn.
  if (turnId === null) return undefined;
  if (type === 'permission_cancelled')
    return {
      text: 'The approval could not be passed on',
      detail: typeof payload.text === 'string' ? payload.text : undefined,
    };
  if (type === 'context_restored' && payload.from === 'log')
    return { text: `The agent was given the ${payload.cut ? 'end of the ' : ''}conversation from the log` };
  return undefined;
}
