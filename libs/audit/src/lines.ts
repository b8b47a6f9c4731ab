/** A file as lines, in bounded memory, whatever it holds. */
import { constants, isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { Finding, notAnExport } from './finding.js';
import { NEWLINE } from './log-format.js';
import { MANIFEST_START } from './manifest.js';

const READ_BYTES = 256 * 1024;
/** Twice what an append may hold. */
const MAX_EVENT_BYTES = 2_000_000;
/** An entry for each line before it, and a million more for streams that are missing or were left out. */
const MANIFEST_BYTES_PER_STREAM = 128;
const SPARE_STREAMS = 1_000_000;
const CARRIAGE_RETURN = 0x0d;

export interface Line {
  /** From 1, blank lines included. */
  readonly number: number;
  readonly text: string;
  readonly flaw: 'is not valid UTF-8' | 'is longer than any event' | undefined;
  /** The file ends within it. */
  readonly isUnfinished: boolean;
}

/** Files that people mistake for an export, by their first bytes as Latin-1. */
const OTHER_FILES: [RegExp, string][] = [
  [
    /^(?:\xff\xfe|\xfe\xff|\{\0"\0|\0\{\0")/,
    'it is UTF-16 text. An export is UTF-8: convert it back, or export again with --out.',
  ],
  [/^[^]{257}ustar[\0 ]/, 'it is a tar archive, such as a backup. "turnlog restore" reads a backup.'],
  // oxlint-disable-next-line no-control-regex -- gzip and zip start with control bytes
  [/^(?:\x1f\x8b|PK\x03\x04)/, 'it is compressed. Unpack it first.'],
  [/^(?!\{"id":")[^\n]*\0/, 'it is a binary file.'],
];

const READ_FAILURES: Record<string, string> = {
  ENOENT: 'there is no such file.',
  EISDIR: 'not a Turnlog export: it is a folder.',
  EACCES: 'you may not read this file.',
};

async function* piecesOf(file: string): AsyncGenerator<Buffer> {
  try {
    yield* createReadStream(file, { highWaterMark: READ_BYTES });
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new Finding('unreadable', READ_FAILURES[code] ?? `cannot read it (${message}).`);
  }
}

function refuseOtherFiles(firstPiece: Buffer): void {
  const start = firstPiece.toString('latin1', 0, 512);
  const other = OTHER_FILES.find(([signature]) => signature.test(start));
  if (other) throw notAnExport(other[1]);
}

function maxBytesOf(pieces: Buffer[], linesBefore: number): number {
  // There may be a byte order mark before it.
  const start = Buffer.concat(pieces, MANIFEST_START.length + 3);
  if (!start.includes(MANIFEST_START)) return MAX_EVENT_BYTES;
  return Math.min((linesBefore + SPARE_STREAMS) * MANIFEST_BYTES_PER_STREAM, constants.MAX_STRING_LENGTH);
}

/** Gives each line that is not blank, without a byte order mark or a CR. A line that is too long is the last. */
export async function readLines(file: string, take: (line: Line) => void): Promise<void> {
  let number = 0;
  let held: Buffer[] = [];
  let heldBytes = 0;

  function give(bytes: Buffer, start: number, end: number, isUnfinished = false): void {
    let text = bytes.toString('utf8', start, bytes[end - 1] === CARRIAGE_RETURN ? end - 1 : end);
    if (++number === 1) text = text.replace(/^\uFEFF/, '');
    if (!text.trim()) return;
    // Decoding turns a bad byte into U+FFFD, which would pass where the event had that very character.
    const isBroken = text.includes('\uFFFD') && !isUtf8(bytes.subarray(start, end));
    take({ number, text, flaw: isBroken ? 'is not valid UTF-8' : undefined, isUnfinished });
  }

  function giveHeld(rest: Buffer[], isUnfinished: boolean): void {
    const bytes = Buffer.concat([...held, ...rest]);
    held = [];
    heldBytes = 0;
    give(bytes, 0, bytes.length, isUnfinished);
  }

  for await (const piece of piecesOf(file)) {
    if (number === 0 && heldBytes === 0) refuseOtherFiles(piece);
    let start = 0;
    for (let end; (end = piece.indexOf(NEWLINE, start)) !== -1; start = end + 1) {
      if (held.length > 0) giveHeld([piece.subarray(0, end)], false);
      else give(piece, start, end);
    }
    held.push(piece.subarray(start));
    heldBytes += piece.length - start;
    if (heldBytes > MAX_EVENT_BYTES && heldBytes + READ_BYTES > maxBytesOf(held, number))
      return take({ number: number + 1, text: '', flaw: 'is longer than any event', isUnfinished: false });
  }
  giveHeld([], true);
}
