import type { SessionEvent } from '@turnlog/sdk';

const MAX_LENGTH = 100_000;
const MAX_MESSAGE_LENGTH = 20_000;
const MAX_TOOL_LENGTH = 2000;

const INTRODUCTION =
  'You are continuing a conversation that you no longer remember. This is its record, one JSON object a line. ' +
  'Your working folder holds its files, though its path may have changed. Do not repeat what was done.';
const CUT = 'The start of the record is left out.';
const CLOSING = "The record ends here. The user's new message follows.";

/** The conversation in these events as a text for the agent, keeping the newest. Nothing if there was none. */
export function retell(
  events: SessionEvent[],
  skippedTurns: string[],
): { text: string; isCut: boolean } | undefined {
  const fresh = events.findLastIndex(
    ({ type, payload }) => type === 'recovery.decided' && payload.decision === 'start_fresh',
  );
  const messages = new Map(
    events
      .filter(({ type }) => type === 'turn.queued')
      .map(({ turnId, payload }) => [turnId, payload.message]),
  );
  const lines = events
    .slice(fresh + 1)
    .filter(({ turnId }) => turnId !== null && !skippedTurns.includes(turnId))
    .flatMap((event) => entryOf(event, messages.get(event.turnId)) ?? [])
    .map((entry) => JSON.stringify(entry));

  let length = 0;
  const kept = lines.slice(lines.findLastIndex((line) => (length += line.length) > MAX_LENGTH) + 1);
  const isCut = kept.length < lines.length || (fresh < 0 && events[0]?.seq !== 1);
  if (kept.length === 0 && !isCut) return undefined;
  return { text: [INTRODUCTION, ...(isCut ? [CUT] : []), ...kept, CLOSING].join('\n'), isCut };
}

/** A message counts from the start of its turn: one that is still queued, or was cancelled, was never said. */
function entryOf({ type, payload }: SessionEvent, message: unknown): object | undefined {
  switch (type) {
    case 'turn.started':
      return message === undefined ? undefined : { user: shortened(message, MAX_MESSAGE_LENGTH) };
    case 'assistant':
      return { assistant: shortened(payload.text, MAX_MESSAGE_LENGTH) };
    case 'tool_use':
      return {
        tool: shortened(payload.name, MAX_TOOL_LENGTH),
        input: shortened(payload.input, MAX_TOOL_LENGTH),
      };
    case 'tool_result':
      return { [payload.is_error ? 'tool_error' : 'tool_result']: shortened(payload.text, MAX_TOOL_LENGTH) };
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
