/** Controls but for tab and newline, line separators, and the marks that reorder text on screen. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u2028-\u202e\u2066-\u2069]/gu;

/** Makes text safe for a terminal. The escapes are JSON's, so JSON keeps its value. */
export function escapeControls(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function safeText(text: string): string {
  return escapeControls(text.replaceAll('\r\n', '\n'));
}

export function safeLine(text: string): string {
  return escapeControls(text.replace(/[\t\r\n]+/g, ' '));
}
