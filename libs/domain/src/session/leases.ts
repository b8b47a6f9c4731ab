import type { Decision, Draft } from '../event.js';
import { Refusal } from '../refusal.js';
import { record } from './events.js';
import { closeAbnormally } from './lifecycle.js';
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
}

export interface ExpireLease {
  readonly type: 'expireLease';
  readonly epoch: number;
}

/** Since when the session has been waiting for a worker, or null if it needs none. */
export function claimableSince(session: Session): string | null {
  return session.lease ? null : (nextTurn(session)?.createdAt ?? null);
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

export function release(session: Session, { lease }: Release): Decision {
  if (refuseLostLease(session, lease)) return [];
  return [record('lease.released', { epoch: lease.epoch }), ...abandonRunningTurn(session)];
}

export function expireLease(session: Session, { epoch }: ExpireLease): Decision {
  if (session.lease?.epoch !== epoch) return [];
  return [record('lease.expired', { epoch }), ...abandonRunningTurn(session)];
}

/** Nobody knows what the turn did before its worker went, so it is never run again. */
function abandonRunningTurn(session: Session): Draft[] {
  const turn = session.runningTurn;
  if (!turn) return [];
  if (session.phase === 'closing') return closeAbnormally(session, session.revision, 'heartbeat_timeout');
  return [
    ...endRunningTurn(session, 'outcome_unknown', 'worker_lost'),
    record('recovery.required', { code: 'WORKER_LOST', reason: 'heartbeat_timeout' }, turn.id),
  ];
}

export const leaseEvolvers: Evolvers<
  'lease.acquired' | 'lease.released' | 'lease.expired' | 'recovery.required'
> = {
  'lease.acquired': (_, { epoch, worker_id }, { by }) => ({
    lease: { epoch, holder: by, workerId: worker_id, lastBatch: 0 },
    lastEpoch: epoch,
  }),
  'lease.released': () => ({ lease: null }),
  'lease.expired': () => ({ lease: null }),
  'recovery.required': (_, recovery) => ({ phase: 'recovery_required', recovery }),
};
