import type { SessionEvent } from '@turnlog/sdk';
import type { AgentSession } from '../agent.js';
import { isCloneTurn } from './clone-turn.js';

const MAX_LENGTH = 100_000;
const MAX_MESSAGE_LENGTH = 20_000;
const MAX_TOOL_LENGTH = 2000;
/** Of 512 KiB each. */
const MAX_PAGES = 256;

const INTRODUCTION =
  'You are continuing a conversation that you no longer remember. This is its record, one JSON object a line. ' +
  'Your working folder holds its files, though its path may have changed. Do not repeat what was done.';
const CUT = 'The start of the record is left out.';
const CLOSING = "The record ends here. The user's new message follows.";

interface Line {
  readonly turnId: string;
  /** A user's message is missing until the event that queued it is read. */
  text?: string;
}

/** The conversation before a seq as a text for the agent, keeping the newest. Nothing if there was none. */
export async function retell(
  session: AgentSession,
  beforeSeq: number,
  runningTurnId: string,
): Promise<{ text: string; isCut: boolean } | undefined> {
  const { lines, isWhole } = await readLines(session, beforeSeq, runningTurnId);
  let length = 0;
  const kept = lines.slice(lines.findLastIndex((line) => (length += line.length) > MAX_LENGTH) + 1);
  const isCut = kept.length < lines.length || !isWhole;
  if (kept.length === 0 && !isCut) return undefined;
  return { text: [INTRODUCTION, ...(isCut ? [CUT] : []), ...kept, CLOSING].join('\n'), isCut };
}

/** Reads back until there is more than enough, and gives it oldest first. */
async function readLines(
  session: AgentSession,
  beforeSeq: number,
  runningTurnId: string,
): Promise<{ lines: string[]; isWhole: boolean }> {
  let lines: Line[] = [];
  let length = 0;
  let isWhole = false;
  const lackingMessage = new Map<string, Line>();
  const write = (line: Line, entry: object): void => {
    line.text = JSON.stringify(entry);
    length += line.text.length;
  };
  const isDone = (): boolean => isWhole || length > MAX_LENGTH;

  for await (const event of newestFirst(session, beforeSeq)) {
    const { seq, type, turnId, payload } = event;
    isWhole ||= seq === 1 || (type === 'recovery.decided' && payload.decision === 'start_fresh');
    if (isDone() && lackingMessage.size === 0) break;
    if (turnId === null || turnId === runningTurnId) continue;

    // A message counts from the start of its turn: one that is still queued, or was cancelled, was never said.
    if (type === 'turn.queued') {
      const line = lackingMessage.get(turnId);
      lackingMessage.delete(turnId);
      if (isCloneTurn(session, turnId, payload.message))
        lines = lines.filter((each) => each.turnId !== turnId);
      else if (line) write(line, { user: shortened(payload.message, MAX_MESSAGE_LENGTH) });
    } else if (!isDone()) {
      const line: Line = { turnId };
      const entry = entryOf(event);
      if (entry) write(line, entry);
      else if (type === 'turn.started') lackingMessage.set(turnId, line);
      else continue;
      lines.push(line);
    }
  }
  return {
    lines: lines.flatMap(({ text }) => text ?? []).toReversed(),
    isWhole: isWhole && lackingMessage.size === 0,
  };
}

async function* newestFirst(session: AgentSession, end: number): AsyncGenerator<SessionEvent> {
  for (let pages = 0, beforeSeq = end; pages < MAX_PAGES && beforeSeq > 1; pages++) {
    const page = await session.readHistory(beforeSeq);
    yield* page.toReversed();
    beforeSeq = page[0]?.seq ?? 1;
  }
}

function entryOf({ type, payload }: SessionEvent): object | undefined {
  switch (type) {
    case 'assistant':
      return { assistant: shortened(payload.text, MAX_MESSAGE_LENGTH) };
    case 'tool_use':
      return {
        tool: shortened(payload.name, MAX_TOOL_LENGTH),
        input: shortened(payload.input, MAX_TOOL_LENGTH),
      };
    case 'tool_result':
      return {
        [payload.is_error ? 'tool_error' : 'tool_result']: shortened(payload.text, MAX_TOOL_LENGTH),
        final_input: shortened(payload.input, MAX_TOOL_LENGTH),
      };
    case 'turn.ended':
      return payload.status === 'completed' || payload.status === 'cancelled'
        ? undefined
        : { turn_ended: payload.status };
    default:
      return undefined;
  }
}

function shortened(value: unknown, length: number): unknown {
  const text = typeof value === 'string' ? value : JSON.stringify(value ?? null);
  return text.length > length ? `${text.slice(0, length)} [the rest is left out]` : value;
}
