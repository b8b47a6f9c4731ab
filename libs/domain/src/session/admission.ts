/** Which request each open state takes. */
import type { Draft } from '../event.js';
import { Refusal, type RefusalCode } from '../refusal.js';
import { record } from './events.js';
import type { Phase, Session } from './state.js';

export const CONTROLS = ['pause', 'resume', 'terminate', 'close'] as const;
export type Control = (typeof CONTROLS)[number];

/** `turn` is a request about a running turn: an interrupt or an answer. */
type Ask = 'message' | 'turn' | Control;
type OpenPhase = Exclude<Phase, 'closed' | 'closed_abnormally'>;

/** What each state takes, and how it refuses the rest. */
const ADMISSION: Record<OpenPhase, { takes: readonly Ask[]; refusal: RefusalCode }> = {
  created: { takes: ['message', 'turn', 'pause', 'terminate', 'close'], refusal: 'SESSION_NOT_PAUSED' },
  active: { takes: ['message', 'turn', 'pause', 'terminate', 'close'], refusal: 'SESSION_NOT_PAUSED' },
  pausing: { takes: ['turn', 'resume', 'terminate'], refusal: 'SESSION_PAUSED' },
  paused: { takes: ['resume', 'terminate', 'close'], refusal: 'SESSION_PAUSED' },
  resuming: { takes: ['terminate'], refusal: 'SESSION_RESUMING' },
  stopping: { takes: [], refusal: 'SESSION_STOPPED' },
  stopped: { takes: ['resume', 'close'], refusal: 'SESSION_STOPPED' },
  recovery_required: { takes: [], refusal: 'RECOVERY_REQUIRED' },
  closing: { takes: ['turn', 'terminate'], refusal: 'SESSION_CLOSING' },
};

export function refuseClosed({ phase }: Session): Refusal | undefined {
  return phase in ADMISSION
    ? undefined
    : new Refusal('SESSION_CLOSED', 'The session is closed, and that is final.');
}

export function refuseInState(session: Session, ask: Ask): Refusal | undefined {
  const state = ADMISSION[session.phase as OpenPhase];
  if (!state) return refuseClosed(session);
  if (state.takes.includes(ask)) return undefined;
  const what = ask === 'turn' ? 'interrupt or answer' : ask;
  const name = session.phase === 'created' ? 'active' : session.phase;
  const wayOut = session.phase === 'recovery_required' ? ' It needs a recovery decision.' : '';
  return new Refusal(
    state.refusal,
    `The session's admission_state is ${name}, which takes no ${what}.${wayOut}`,
  );
}

/** The first message or control that a session takes activates it. */
export function activateIfNew({ phase }: Session): Draft[] {
  return phase === 'created' ? [record('session.activated', {})] : [];
}

export function refuseStaleRevision({ revision }: Session, expected: number): Refusal | undefined {
  if (expected === revision) return undefined;
  return new Refusal(
    'REVISION_CONFLICT',
    `expected_revision is ${expected}, but the revision is ${revision}.`,
    { revision },
  );
}
