import type { Decision, Draft, RecordedEvent } from '../event.js';
import { Refusal } from '../refusal.js';
import { refuseClosed } from './admission.js';
import { enforceBudget, type SetBudget, setBudget } from './budget.js';
import { type AppendContent, appendContent } from './content.js';
import { type ApplyControl, applyControl, completeControl } from './controls.js';
import { type Create, create } from './creation.js';
import { evolveAll } from './evolve.js';
import { type CancelTurn, cancelTurn, type Interrupt, interrupt } from './interrupts.js';
import { type Claim, claim, type ExpireLease, expireLease, type Release, release } from './leases.js';
import { type Transition, transition } from './lifecycle.js';
import { type DecideRecovery, decideRecovery } from './recovery.js';
import { type Answer, answer } from './requests.js';
import { catalogChanges, type ChangeProfile, changeProfile, type FollowCatalog } from './setup.js';
import type { Session } from './state.js';
import { type Tick, tick } from './timers.js';
import { type Rename, rename } from './titles.js';
import { type SendMessage, sendMessage } from './turns.js';
import { work, type WorkerCommand } from './work.js';

export type SessionCommand =
  | Create
  | Rename
  | SendMessage
  | AppendContent
  | Transition
  | ApplyControl
  | Interrupt
  | CancelTurn
  | Answer
  | DecideRecovery
  | ChangeProfile
  | SetBudget
  | FollowCatalog
  | Claim
  | Release
  | ExpireLease
  | Tick
  | WorkerCommand;

/** The events that a command causes in a session, which is null until it is created. `now` is in milliseconds. */
export function decide(session: Session | null, command: SessionCommand, now: number): Decision {
  if (command.type === 'create') return session ? [] : create(command);
  if (!session) return new Refusal('NOT_FOUND', 'The session was not found.');

  // A change to the catalog reaches sessions in the background. A command that depends on it does not wait for that.
  const news =
    'catalog' in command && command.catalog && command.type !== 'changeProfile'
      ? catalogChanges(session, command.catalog)
      : [];
  const informed = after(session, news);
  const decision = decideCommand(informed, command, now);
  if (decision instanceof Refusal) return decision;
  const consequences =
    decision.length > 0 && mayHaveConsequences(session, command)
      ? consequencesIn(after(informed, decision))
      : [];
  return [...news, ...decision, ...consequences];
}

/** Spares plain appends, by far the most frequent command, a fold of their events. */
function mayHaveConsequences({ pendingReceipts }: Session, { type }: SessionCommand): boolean {
  return type === 'control' || type === 'reportUsage' || type === 'setBudget' || pendingReceipts.length > 0;
}

function consequencesIn(session: Session): Draft[] {
  return [...enforceBudget(session), ...completeControl(session)];
}

function after(session: Session, drafts: readonly Draft[]): Session {
  return drafts.length === 0 ? session : evolveAll(session, asRecorded(session, drafts));
}

function decideCommand(session: Session, command: Exclude<SessionCommand, Create>, now: number): Decision {
  switch (command.type) {
    case 'rename':
      return refuseClosed(session) ?? rename(session, command);
    case 'sendMessage':
      return sendMessage(session, command);
    case 'appendContent':
      return refuseClosed(session) ?? appendContent(session, command);
    case 'transition':
      return transition(session, command);
    case 'control':
      return applyControl(session, command);
    case 'interrupt':
      return interrupt(session, command);
    case 'cancelTurn':
      return cancelTurn(session, command);
    case 'answer':
      return answer(session, command, now);
    case 'decideRecovery':
      return decideRecovery(session, command);
    case 'changeProfile':
      return changeProfile(session, command);
    case 'setBudget':
      return setBudget(session, command);
    case 'followCatalog':
      return [];
    case 'claim':
      return claim(session, command);
    case 'release':
      return release(session, command);
    case 'expireLease':
      return expireLease(session, command);
    case 'tick':
      return tick(session, command, now);
    default:
      return work(session, command, now);
  }
}

/** Enough of the events to see what state they leave. No rule that looks at it reads a time, a caller or a size. */
function asRecorded({ id, lastSeq, updatedAt }: Session, drafts: readonly Draft[]): RecordedEvent[] {
  return drafts.map(({ type, v = 1, turnId = null, payloadJson }, index) => ({
    sessionId: id,
    seq: lastSeq + 1 + index,
    type,
    v,
    by: '',
    turnId,
    createdAt: updatedAt,
    payloadBytes: 0,
    payload: JSON.parse(payloadJson),
  }));
}
