/** What a worker does with a session that it holds. Every command here can be sent twice. */
import type { Decision, Draft } from '../event.js';
import { invalidField, Refusal } from '../refusal.js';
import { agentOutput, type Content } from './content.js';
import { resumed } from './controls.js';
import { type CheckpointFiles, record } from './events.js';
import { type LeaseClaim, refuseLostLease } from './leases.js';
import { interruptResult, succeed } from './receipts.js';
import { type NewRequest, requestOpened } from './requests.js';
import type { Catalog } from './setup.js';
import { findOpenTurn, hasTurn, type Session } from './state.js';
import { endRunningTurn, nextTurn } from './turns.js';
import { type Price, type UsageReport, usageReported } from './usage.js';

export interface ConfirmReady {
  readonly type: 'confirmReady';
  readonly lease: LeaseClaim;
}

export interface StartTurn {
  readonly type: 'startTurn';
  readonly catalog?: Catalog;
  readonly lease: LeaseClaim;
  readonly turnId: string;
}

/** A write within a turn. They count from 1 within the lease, which is how one sent twice is stored once. */
interface Numbered {
  readonly lease: LeaseClaim;
  readonly turnId: string;
  readonly batch: number;
}

export interface AppendOutput extends Numbered {
  readonly type: 'appendOutput';
  readonly events: readonly Content[];
}

export interface ReportUsage extends Numbered {
  readonly type: 'reportUsage';
  readonly usage: UsageReport;
  readonly price?: Price;
}

export interface OpenRequestCommand extends Numbered {
  readonly type: 'openRequest';
  readonly request: NewRequest;
}

export interface NewCheckpointFiles {
  readonly files: CheckpointFiles | null;
  readonly keptOutputBytes: number;
}

export interface EndTurn extends Partial<NewCheckpointFiles> {
  readonly type: 'endTurn';
  readonly lease: LeaseClaim;
  readonly turnId: string;
  readonly status: 'completed' | 'failed' | 'interrupted';
  readonly reason: string | null;
  readonly usage?: UsageReport;
  readonly price?: Price;
  /** Whatever the agent needs to go on elsewhere. The engine does not read it. */
  readonly checkpointState?: string;
  /** What the worker uploaded. The engine checks it, and sets `files` from it. */
  readonly manifest?: string;
  readonly checkpointFailure?: string;
}

export type WorkerCommand =
  ConfirmReady | StartTurn | AppendOutput | ReportUsage | OpenRequestCommand | EndTurn;

export const ORDER_ACTIONS = ['run_turn', 'stop_turn', 'confirm_ready', 'idle', 'release', 'kill'] as const;

/** What the holder of the lease should be doing. */
export interface Order {
  readonly action: (typeof ORDER_ACTIONS)[number];
  readonly turn_id: string | null;
  /** Differs whenever there is something new to do, even if a pause and a resume left the action as it was. */
  readonly tag: string;
}

export function orderFor(session: Session): Order {
  const turnId = (session.runningTurn ?? nextTurn(session))?.id ?? null;
  const action = actionFor(session, turnId !== null);
  return { action, turn_id: turnId, tag: [session.revision, session.gateSeq, action, turnId].join('.') };
}

function actionFor({ phase, stop, lease }: Session, hasTurnToRun: boolean): Order['action'] {
  if (phase === 'stopping') return 'kill';
  if (hasTurnToRun) return stop ? 'stop_turn' : 'run_turn';
  if (lease?.dismissedAt) return 'release';
  if (phase === 'resuming') return 'confirm_ready';
  return phase === 'active' ? 'idle' : 'release';
}

export function work(session: Session, command: WorkerCommand, now: number): Decision {
  const lost = refuseLostLease(session, command.lease);
  if (lost) return lost;
  switch (command.type) {
    case 'confirmReady':
      return orderFor(session).action === 'confirm_ready' ? resumed(session) : [];
    case 'startTurn':
      // Starts nothing if the turn was cancelled, or the session paused, since the order was given.
      return nextTurn(session)?.id === command.turnId
        ? [record('turn.started', { epoch: command.lease.epoch }, command.turnId)]
        : [];
    case 'appendOutput':
      return numbered(session, command, () => agentOutput(session, command.turnId, command.events));
    case 'reportUsage':
      return numbered(session, command, () => [
        usageReported(session.runningTurn!, command.usage, command.price),
      ]);
    case 'openRequest':
      return numbered(
        session,
        command,
        () => refuseKilled(session) ?? requestOpened(session, command.turnId, command.request, now),
      );
    case 'endTurn':
      return endTurn(session, command);
  }
}

function notRunning(turnId: string): Refusal {
  return new Refusal('TURN_NOT_RUNNING', `Turn ${turnId} is not the running turn.`);
}

function refuseKilled({ phase }: Session): Refusal | undefined {
  return phase === 'stopping'
    ? new Refusal('SESSION_STOPPED', 'The session was terminated. Kill the run and release the lease.')
    : undefined;
}

function numbered(session: Session, { turnId, batch }: Numbered, write: () => Draft[] | Refusal): Decision {
  const expectedBatch = session.lease!.lastBatch + 1;
  if (batch < expectedBatch) return [];
  if (batch > expectedBatch) return invalidField('batch', `must be ${expectedBatch}, the next in order.`);
  if (session.runningTurn?.id !== turnId) return notRunning(turnId);

  const drafts = write();
  if (drafts instanceof Refusal) return drafts;
  return drafts.map((draft, index) => (index === drafts.length - 1 ? { ...draft, batch } : draft));
}

function endTurn(session: Session, command: EndTurn): Decision {
  const { turnId, usage, price, checkpointFailure: failure } = command;
  const turn = session.runningTurn;
  if (turn?.id !== turnId)
    return hasTurn(session, turnId) && !findOpenTurn(session, turnId) ? [] : notRunning(turnId);

  // A turn that was told to stop did not end normally, whatever its agent says.
  const stopReason = session.stop?.reason;
  // Nor did one that the next worker will know nothing of.
  const reported = failure !== undefined && command.status === 'completed' ? 'failed' : command.status;
  const status = stopReason ? (stopReason === 'turn_timeout' ? 'failed' : 'interrupted') : reported;
  const checkpoint = {
    revision: session.checkpointCount,
    state: command.checkpointState ?? null,
    files: command.files ?? null,
    kept_output_bytes: command.keptOutputBytes ?? 0,
    failure,
  };
  return (
    refuseKilled(session) ?? [
      ...(usage ? [usageReported(turn, usage, price)] : []),
      record('checkpoint.committed', checkpoint, turnId),
      ...succeed(session, 'interrupt', interruptResult(turnId, status, false)),
      ...endRunningTurn(session, status, stopReason ?? command.reason),
    ]
  );
}
