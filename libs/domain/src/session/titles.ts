import type { Decision } from '../event.js';
import { record } from './events.js';
import type { Evolvers, Session } from './state.js';

export const MAX_TITLE_CHARACTERS = 80;
/** One character can carry any number of combining marks, so the count alone bounds nothing. */
const MAX_TITLE_CODE_UNITS = 2000;

const graphemes = new Intl.Segmenter('en', { granularity: 'grapheme' });

export interface Rename {
  readonly type: 'rename';
  readonly title: string | null;
}

/** Cuts between characters as a person counts them, never inside an emoji or before an accent. */
function cut(text: string): string {
  if (text.length <= MAX_TITLE_CHARACTERS) return text;
  let count = 0;
  for (const { index, segment } of graphemes.segment(text.slice(0, MAX_TITLE_CODE_UNITS + 2))) {
    const fits = ++count <= MAX_TITLE_CHARACTERS && index + segment.length <= MAX_TITLE_CODE_UNITS;
    if (!fits) return text.slice(0, index);
  }
  return text;
}

export function fitsTitle(text: string): boolean {
  const trimmed = text.trim();
  return cut(trimmed) === trimmed;
}

export function cleanTitle(text: string | null | undefined): string | null {
  return text?.trim() || null;
}

export function titleFromMessage(message: string): string | null {
  return cut(message.trim().replace(/\s+/g, ' ')).trimEnd() || null;
}

export function rename(session: Session, command: Rename): Decision {
  const title = cleanTitle(command.title);
  return title === session.title ? [] : [record('session.renamed', { title })];
}

export const titleEvolvers: Evolvers<'session.renamed'> = {
  'session.renamed': (_, { title }) => ({ title }),
};
