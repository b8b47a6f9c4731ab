/** Controls but for tab and newline, line separators, and the marks that reorder text on screen. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u2028-\u202e\u2066-\u2069]/gu;

/** What shows as nothing, or passes for a plain space. */
const INVISIBLE = /[\p{Cf}\p{Default_Ignorable_Code_Point}]|[^\P{Zs} ]/gu;

function escaped(character: string): string {
  return character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Makes text safe for a terminal. The escapes are JSON's, so JSON keeps its value. */
export function escapeControls(text: string): string {
  return text.replace(UNSAFE, escaped);
}

/** For what a person approves, where no character may hide. */
export function exactJson(json: string): string {
  return escapeControls(json).replace(INVISIBLE, escaped);
}

export function safeText(text: string): string {
  return escapeControls(text.replaceAll('\r\n', '\n'));
}

export function safeLine(text: string): string {
  return escapeControls(text.replace(/[\t\r\n]+/g, ' '));
}
