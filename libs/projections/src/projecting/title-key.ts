/** Wildcards of LIKE, its escape, and what a database cannot store as text. */
// oxlint-disable-next-line no-control-regex
const NOT_PLAIN_TEXT = /[%_\\\u0000\ud800-\udfff]/gu;
const PRIVATE_USE_PLANE = 0xf0000;
/** One character can be many code points, and PostgreSQL indexes no row over 2,700 bytes. */
const MAX_LENGTH = 500;

/** A title or a search text in the form in which they are compared: without case, and literal in any LIKE. */
export function titleKey(text: string): string {
  // Going through upper case makes ß equal ss. Sigma is the one letter whose lower case depends on its place.
  const folded = text.normalize('NFKC').toUpperCase().toLowerCase().replaceAll('ς', 'σ');
  const key = folded.replace(NOT_PLAIN_TEXT, (character) =>
    String.fromCodePoint(PRIVATE_USE_PLANE + character.charCodeAt(0)),
  );
  return key.slice(0, MAX_LENGTH).replace(/\p{Cs}$/u, '');
}
