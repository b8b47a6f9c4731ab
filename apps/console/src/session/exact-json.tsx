/** JSON is shown from its stored text, since parsing rounds long numbers and drops repeated keys. */
import type { ReactNode } from 'react';

const STRING_OR_PUNCTUATION = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\}|\[\]|[{}[\],:]/gs;
const MAX_INDENT = 12;

/** What shows as nothing, passes for a plain space, or reorders the text around it. */
const HIDDEN = /((?:[\p{Cf}\p{Cs}\p{Default_Ignorable_Code_Point}]|[^\P{Cc}\n]|[^\P{Z} ])+)/u;
/** Beyond this, hidden characters are still spelt out, but with no element each. */
const MAX_MARKS = 2000;

/** The text of one member of an object that has no whitespace between its tokens. */
export function memberText(json: string, name: string): string | undefined {
  let depth = 0;
  let previous = '';
  let start: number | undefined;
  for (const { 0: token, index } of json.matchAll(STRING_OR_PUNCTUATION)) {
    if (depth === 1 && start !== undefined && (token === ',' || token === '}'))
      return json.slice(start, index);
    if (depth === 1 && token === ':' && previous === `"${name}"`) start = index + 1;
    if (token === '{' || token === '[') depth++;
    if (token === '}' || token === ']') depth--;
    previous = token;
  }
  return undefined;
}

export function indented(json: string): string {
  let depth = 0;
  const lineAt = (level: number): string => `\n${'  '.repeat(Math.min(level, MAX_INDENT))}`;
  return json.replace(STRING_OR_PUNCTUATION, (token) => {
    if (token === '{' || token === '[') return token + lineAt(++depth);
    if (token === '}' || token === ']') return lineAt(--depth) + token;
    if (token === ',') return token + lineAt(depth);
    return token === ':' ? ': ' : token;
  });
}

const escaped = (text: string): string =>
  text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Text in which no character can hide. The escapes are JSON's, so JSON keeps its value. */
export function Revealed({ text }: { text: string }): ReactNode {
  return text.split(HIDDEN).map((piece, index) => {
    if (index % 2 === 0) return piece;
    if (index > MAX_MARKS * 2) return escaped(piece);
    return (
      <mark key={index} title="An invisible character">
        {escaped(piece)}
      </mark>
    );
  });
}
