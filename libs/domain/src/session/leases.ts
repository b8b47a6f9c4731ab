import type { Decision, Draft } from '../event.js';
import { Refusal } from '../refusal.js';
import { record, recordByEngine, type StartFailure } from './events.js';
import { closeAbnormally } from './lifecycle.js';
import { supersede } from './receipts.js';
import type { Evolvers, Session } from './state.js';
import { endRunningTurn, nextTurn } from './turns.js';

/** How a worker names its lease in every call. */
export interface LeaseClaim {
  readonly epoch: number;
  readonly holder: string;
}

export interface Claim {
  readonly type: 'claim';
  readonly workerId: string;
}

export interface Release {
  readonly type: 'release';
  readonly lease: LeaseClaim;
  /** Why the worker could not take the session on. */
  readonly failure?: StartFailure;
  /** Why it leaves a running turn. */
  readonly reason?: string;
}

export interface ExpireLease {
  readonly type: 'expireLease';
  readonly epoch: number;
}

/** The wait after each failed start. The failure after the last needs a person. */
const START_BACKOFF_SECONDS = [1, 4];

/** Since when the session has been waiting for a worker, in milliseconds since the epoch, or null if it needs none. */
export function claimableSince(session: Session): number | null {
  const { lease, phase, phaseSince, lastRunEndedAt, failedStarts } = session;
  const since = lease ? undefined : phase === 'resuming' ? phaseSince : nextTurn(session)?.createdAt;
  if (since === undefined || failedStarts?.retryAt) return null;
  // A session that has just had a turn goes to the back, so a long queue starves no other.
  return Math.max(Date.parse(since), lastRunEndedAt ? Date.parse(lastRunEndedAt) : 0);
}

export function refuseLostLease({ lease }: Session, { epoch, holder }: LeaseClaim): Refusal | undefined {
  if (lease?.epoch === epoch && lease.holder === holder) return undefined;
  return new Refusal('LEASE_LOST', `Lease ${epoch} is no longer held. Stop working on this session.`);
}

/** Records nothing if another worker came first. */
export function claim(session: Session, { workerId }: Claim): Decision {
  if (claimableSince(session) === null) return [];
  return [record('lease.acquired', { epoch: session.lastEpoch + 1, worker_id: workerId })];
}

export function release(session: Session, { lease, failure, reason }: Release): Decision {
  const { epoch } = lease;
  if (epoch === session.releasedEpoch) return [];
  const lost = refuseLostLease(session, lease);
  if (lost) return lost;

  const needsWorker = !session.runningTurn && (session.phase === 'active' || session.phase === 'resuming');
  if (!failure || !needsWorker)
    return [
      record('lease.released', { epoch, reason }),
      ...abandonRunningTurn(session, reason || 'released'),
    ];

  const failed = record('lease.failed', { epoch, ...failure });
  if ((session.failedStarts?.count ?? 0) < START_BACKOFF_SECONDS.length) return [failed];
  return [failed, ...supersede(session, 'a recovery'), recordByEngine('recovery.required', failure)];
}

export function expireLease(session: Session, { epoch }: ExpireLease): Decision {
  return session.lease?.epoch === epoch ? loseWorker(session, 'heartbeat_timeout') : [];
}

export function loseWorker(session: Session, reason: 'heartbeat_timeout' | 'stop_ignored'): Draft[] {
  return [
    recordByEngine('lease.expired', { epoch: session.lease!.epoch, reason }),
    ...abandonRunningTurn(session, reason),
  ];
}

/** Nobody knows what the turn did before its worker went, so it is never run again. */
function abandonRunningTurn(session: Session, reason: string): Draft[] {
  const { runningTurn: turn, phase } = session;
  // A terminate was waiting for just this, and ends the turn itself.
  if (!turn || phase === 'stopping') return [];
  if (phase === 'closing') return closeAbnormally(session, session.revision, 'heartbeat_timeout');
  return [
    ...supersede(session, 'a recovery', { interrupts: true }),
    ...endRunningTurn(session, 'outcome_unknown', 'worker_lost'),
    recordByEngine('recovery.required', { code: 'WORKER_LOST', reason }, turn.id),
  ];
}

export const leaseEvolvers: Evolvers<
  'lease.acquired' | 'lease.released' | 'lease.expired' | 'lease.failed' | 'lease.retry_due'
> = {
  'lease.acquired': (_, { epoch, worker_id }, { by }) => ({
    lease: { epoch, holder: by, workerId: worker_id, lastBatch: 0 },
    lastEpoch: epoch,
  }),
  'lease.released': (_, { epoch }) => ({ lease: null, releasedEpoch: epoch }),
  'lease.expired': () => ({ lease: null }),
  'lease.failed': ({ failedStarts }, { epoch, code, reason }, { createdAt }) => {
    const before = failedStarts?.count ?? 0;
    const retryAt = Date.parse(createdAt) + (START_BACKOFF_SECONDS[before] ?? 0) * 1000;
    return { lease: null, releasedEpoch: epoch, failedStarts: { code, reason, count: before + 1, retryAt } };
  },
  'lease.retry_due': ({ failedStarts }) => ({
    failedStarts: failedStarts && { ...failedStarts, retryAt: null },
  }),
};
