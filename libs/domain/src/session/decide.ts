import type { Decision } from '../event.js';
import { Refusal } from '../refusal.js';
import { type AppendContent, appendContent } from './content.js';
import { type Create, create } from './creation.js';
import { type Claim, claim, type ExpireLease, expireLease, type Release, release } from './leases.js';
import { type Transition, transition } from './lifecycle.js';
import { isClosed, type Session } from './state.js';
import { type Rename, rename } from './titles.js';
import { type SendMessage, sendMessage } from './turns.js';
import { type AppendOutput, appendOutput, type EndTurn, endTurn, type StartTurn, startTurn } from './work.js';

export type SessionCommand =
  | Create
  | Rename
  | SendMessage
  | AppendContent
  | Transition
  | Claim
  | Release
  | ExpireLease
  | StartTurn
  | AppendOutput
  | EndTurn;

/** The events that a command causes in a session, which is null until it is created. */
export function decide(session: Session | null, command: SessionCommand): Decision {
  if (command.type === 'create') return session ? [] : create(command);
  if (!session) return new Refusal('NOT_FOUND', 'The session was not found.');

  switch (command.type) {
    case 'rename':
      return refuseClosed(session) ?? rename(session, command);
    case 'sendMessage':
      return refuseClosed(session) ?? sendMessage(session, command);
    case 'appendContent':
      return refuseClosed(session) ?? appendContent(session, command);
    case 'transition':
      return transition(session, command);
    case 'claim':
      return claim(session, command);
    case 'release':
      return release(session, command);
    case 'expireLease':
      return expireLease(session, command);
    case 'startTurn':
      return startTurn(session, command);
    case 'appendOutput':
      return appendOutput(session, command);
    case 'endTurn':
      return endTurn(session, command);
  }
}

function refuseClosed(session: Session): Refusal | undefined {
  return isClosed(session)
    ? new Refusal('SESSION_CLOSED', 'The session is closed, and that is final.')
    : undefined;
}
