import { createParser } from 'eventsource-parser';
import type { SessionEvent } from './wire.js';

/** How a streamed answer carries stored lines. */
export interface Framing {
  mediaType: string;
  /** Makes a function that takes the next piece of one answer and gives the lines that it completes. */
  splitter(): (text: string) => string[];
}

export const NDJSON: Framing = {
  mediaType: 'application/x-ndjson',
  splitter() {
    let unfinished = '';
    return (text) => {
      const lines = (unfinished + text).split('\n');
      unfinished = lines.pop()!;
      return lines;
    };
  },
};

export const parseEvent = (line: string): SessionEvent => JSON.parse(line) as SessionEvent;

export function parseEventLines(text: string): SessionEvent[] {
  return NDJSON.splitter()(text).map(parseEvent);
}

export const SSE: Framing = {
  mediaType: 'text/event-stream',
  splitter() {
    const lines: string[] = [];
    const parser = createParser({ onEvent: ({ data }) => lines.push(data) });
    return (text) => {
      parser.feed(text);
      return lines.splice(0);
    };
  },
};
