/** What the entries of a backup are called, and what they hold. */
import { createHash } from 'node:crypto';
import { BLOB_KINDS, type BlobSpace, IS_HASH } from '@turnlog/blobs';
import { type Chunk, FORMAT_VERSION, NEWLINE, objectIn } from '@turnlog/log';
import type { Chains } from './chains.js';

export const HEADER_ENTRY = 'turnlog-backup.json';
export const MANIFEST_ENTRY = 'manifest.json';
export const partEntry = (number: number): string => `log/${String(number).padStart(8, '0')}.ndjson`;

export interface BlobName extends BlobSpace {
  readonly sha256: string;
}

export const BLOBS_FOLDER = 'blobs/';
export const blobEntry = ({ sessionId, kind, sha256 }: BlobName): string =>
  `${BLOBS_FOLDER}${sessionId}/${kind}/${sha256}`;

/** Undefined for any name that could lead elsewhere in a store. */
export function blobNamedBy(entry: string): BlobName | undefined {
  const [, sessionId = '', kindName, sha256 = '', ...rest] = entry.split('/');
  const kind = BLOB_KINDS.find((each) => each === kindName);
  const isValid = kind && /^[\dA-Z]{26}$/.test(sessionId) && IS_HASH.test(sha256) && rest.length === 0;
  return isValid ? { sessionId, kind, sha256 } : undefined;
}

/** Stands for the blobs of a backup: a line for the name of each entry. */
export class BlobTally {
  count = 0;
  private readonly names = createHash('sha256');

  add(entry: string): void {
    this.count++;
    this.names.update(`${entry}\n`);
  }

  digest(): string {
    return this.names.copy().digest('hex');
  }
}

/** `version` rises when a backup holds something that older builds would misread or leave out. */
export const HEADER = { format: 'turnlog-backup', version: 1, log_format_version: FORMAT_VERSION } as const;

/** Far more than a part holds, which is one page of the log. */
export const MAX_PART_BYTES = 16 * 1024 * 1024;

export interface Manifest {
  readonly events: number;
  readonly streams: number;
  readonly ends_sha256: string;
  readonly blobs: number;
  readonly blobs_sha256: string;
}

export function manifestOf(chains: Chains, blobs: BlobTally): Manifest {
  return {
    events: chains.eventCount,
    streams: chains.ends.size,
    ends_sha256: chains.digest(),
    blobs: blobs.count,
    blobs_sha256: blobs.digest(),
  };
}

/** Each chunk is a line that names it, and then its events as they are stored. */
export function encodePart(chunks: readonly Chunk[]): Buffer {
  return Buffer.concat(
    chunks.flatMap(({ stream, firstSeq, lastSeq, bytes }) => [
      Buffer.from(`${JSON.stringify({ stream, first_seq: firstSeq, last_seq: lastSeq })}\n`),
      bytes,
    ]),
  );
}

/** Undefined if the part is not of that form. The events themselves are not looked at. */
export function decodePart(part: Buffer): Chunk[] | undefined {
  const chunks: Chunk[] = [];
  for (let offset = 0; offset < part.length;) {
    const start = part.indexOf(NEWLINE, offset) + 1;
    const { stream, first_seq: firstSeq, last_seq: lastSeq } = objectIn(part.subarray(offset, start));
    if (typeof stream !== 'string' || !isSerial(firstSeq) || !isSerial(lastSeq) || lastSeq < firstSeq)
      return undefined;
    offset = start;
    for (let seq = firstSeq; seq <= lastSeq; seq++) {
      offset = part.indexOf(NEWLINE, offset) + 1;
      if (offset === 0) return undefined;
    }
    chunks.push({ stream, firstSeq, lastSeq, bytes: part.subarray(start, offset) });
  }
  return chunks;
}

export const isSerial = (value: unknown): value is number =>
  Number.isSafeInteger(value) && (value as number) > 0;
