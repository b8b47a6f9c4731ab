/** Timers are state: each follows from the session's events, so a restart loses none and any node can fire it. */
import type { Decision, Draft } from '../event.js';
import { recordByEngine } from './events.js';
import { loseWorker } from './leases.js';
import { closeNow } from './lifecycle.js';
import { denied } from './requests.js';
import { openTurnCount, type Session } from './state.js';
import { orderFor } from './work.js';

export interface Tick {
  readonly type: 'tick';
  /** False just after an outage, when a worker may not have heard its orders yet. */
  readonly mayLoseWorker: boolean;
}

interface Timer {
  readonly at: number;
  readonly losesWorker?: true;
  fire(): Draft[];
}

const OBEY_SECONDS = 30;
const DRAIN_WARNING_SECONDS = 60;

const after = (time: string, seconds: number): number => Date.parse(time) + seconds * 1000;

function requestExpiries({ openRequests, runningTurn }: Session): Timer[] {
  return openRequests.map((request) => ({
    at: Date.parse(request.expiresAt),
    fire: () => [denied(request, runningTurn!.id, 'expired')],
  }));
}

function turnTimeout({ runningTurn: turn, stop, phase, limits, waitedMilliseconds }: Session): Timer[] {
  if (turn?.status !== 'running' || stop || phase === 'stopping') return [];
  const fire = (): Draft[] => [
    recordByEngine('turn.interrupt_requested', { reason: 'turn_timeout' }, turn.id),
  ];
  return [{ at: after(turn.startedAt!, limits.max_turn_seconds) + waitedMilliseconds, fire }];
}

function drainWarning({ phase, phaseSince, runningTurn, isDrainBlocked }: Session): Timer[] {
  if ((phase !== 'pausing' && phase !== 'closing') || !runningTurn || isDrainBlocked) return [];
  return [
    {
      at: after(phaseSince, DRAIN_WARNING_SECONDS),
      fire: () => [recordByEngine('session.drain_blocked', {})],
    },
  ];
}

function ignoredStop(session: Session): Timer[] {
  const { lease, stop, phaseSince, lastRunEndedAt } = session;
  if (!lease) return [];
  const { action } = orderFor(session);
  const toldToLeaveAt = lastRunEndedAt && lastRunEndedAt > phaseSince ? lastRunEndedAt : phaseSince;
  const toldAt =
    stop?.at ?? lease.dismissedAt ?? (action === 'kill' || action === 'release' ? toldToLeaveAt : undefined);
  return toldAt
    ? [
        {
          at: after(toldAt, OBEY_SECONDS),
          losesWorker: true,
          fire: () => loseWorker(session, 'stop_ignored'),
        },
      ]
    : [];
}

function startRetry({ failedStarts }: Session): Timer[] {
  const at = failedStarts?.retryAt;
  return at ? [{ at, fire: () => [recordByEngine('lease.retry_due', {})] }] : [];
}

function idleTimeout(session: Session): Timer[] {
  const seconds = session.setup.profile.idle_timeout_seconds;
  if (seconds === null || session.phase !== 'active' || openTurnCount(session) > 0) return [];
  const fire = (): Draft[] => closeNow(session, session.revision, 'conversation_idle_timeout');
  return [{ at: after(session.activeAt, seconds), fire }];
}

function timersOf(session: Session): Timer[] {
  return [requestExpiries, turnTimeout, drainWarning, ignoredStop, startRetry, idleTimeout]
    .flatMap((kind) => kind(session))
    .sort((a, b) => a.at - b.at);
}

/** When the session next needs a tick, in milliseconds since the epoch. */
export function nextDeadline(session: Session): number | null {
  return timersOf(session)[0]?.at ?? null;
}

/** Fires the earliest timer that is due. The next tick sees the state that it leaves. */
export function tick(session: Session, { mayLoseWorker }: Tick, now: number): Decision {
  return (
    timersOf(session)
      .find(({ at, losesWorker }) => at <= now && (mayLoseWorker || !losesWorker))
      ?.fire() ?? []
  );
}
