/**
 * Finds the payloads in the text of an append. `JSON.parse` would round a large number, so a payload is
 * stored from the text that it was sent as, less the whitespace between its tokens.
 */

export interface ScannedEvent {
  /** The event's text around its payload. Events that share it are valid or invalid together. */
  envelope: string;
  /** Empty if the event has no member `payload` that is an object. */
  payloadJson: string;
  payloadDepth: number;
}

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const SPACE = 0x20;

/** `text` must be valid JSON: one object, or an array of nothing but objects. `member` holds the payload. */
export function scanEvents(text: string, member = 'payload'): ScannedEvent[] {
  const events: ScannedEvent[] = [];
  for (let at = text.indexOf('{'); at !== -1;) at = text.indexOf('{', scanEvent(text, at, member, events));
  return events;
}

/** Adds the event that opens at `start`, and gives the index after it. */
function scanEvent(text: string, start: number, member: string, events: ScannedEvent[]): number {
  let payload: Container | undefined;
  let isKeyNext = true;
  let isInPayload = false;
  for (let at = start + 1; ;) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      const end = stringEnd(text, at);
      if (isKeyNext) isInPayload = nameOf(text.slice(at + 1, end - 1)) === member;
      // Of two members with one name the last counts, as in `JSON.parse`.
      if (isKeyNext && isInPayload) payload = undefined;
      isKeyNext = false;
      at = end;
    } else if (code === OPEN_BRACE || code === OPEN_BRACKET) {
      const container = scanContainer(text, at);
      if (isInPayload && code === OPEN_BRACE) payload = container;
      at = container.end;
    } else if (code === CLOSE_BRACE) {
      const envelope = payload
        ? `${text.slice(start, payload.start)}{}${text.slice(payload.end, at)}`
        : text.slice(start, at);
      events.push({ envelope, payloadJson: payload?.compact ?? '', payloadDepth: payload?.depth ?? 0 });
      return at + 1;
    } else {
      isKeyNext ||= code === COMMA;
      at++;
    }
  }
}

function nameOf(key: string): string {
  return key.includes('\\') ? (JSON.parse(`"${key}"`) as string) : key;
}

interface Container {
  readonly start: number;
  readonly end: number;
  readonly depth: number;
  readonly compact: string;
}

function scanContainer(text: string, start: number): Container {
  let compact = '';
  let keptFrom = start;
  let level = 0;
  let depth = 0;
  let at = start;
  do {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      at = stringEnd(text, at);
      continue;
    }
    if (code === OPEN_BRACE || code === OPEN_BRACKET) depth = Math.max(depth, ++level);
    else if (code === CLOSE_BRACE || code === CLOSE_BRACKET) level--;
    else if (code <= SPACE) {
      compact += text.slice(keptFrom, at);
      keptFrom = at + 1;
    }
    at++;
  } while (level > 0);
  return { start, end: at, depth, compact: compact + text.slice(keptFrom, at) };
}

/** The index after the string that opens at `start`. */
function stringEnd(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); ; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(quote - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
}
