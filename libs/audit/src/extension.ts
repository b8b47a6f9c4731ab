/** A chain can be rewritten whole, manifest and all. Only an earlier export, kept elsewhere, shows that. */
import { stat } from 'node:fs/promises';
import { Finding, findingAt, nameOfStream } from './finding.js';
import type { Manifest, StreamEnd } from './manifest.js';
import { verifyExport } from './verify.js';

export interface Extension {
  readonly manifest: Manifest;
  readonly earlier: Manifest;
  /** The streams of the earlier file that the later one was shown to extend. */
  readonly compared: readonly StreamEnd[];
}

/**
 * Verifies both files, and that each stream of the earlier one, or just that of `sessionId`, is a prefix of
 * the later one's. A hash covers all before it, so the earlier file's manifest alone is enough.
 */
export async function verifyExtension(
  file: string,
  earlierFile: string,
  sessionId?: string,
): Promise<Extension> {
  let hasEvents = false;
  const earlier = await verifyExport(earlierFile, {
    mayBeManifestAlone: true,
    onEvent: () => (hasEvents = true),
  });
  const compared = earlier.streams.filter((end) => sessionId === undefined || end.sessionId === sessionId);
  if (compared.length === 0) {
    const message = `it holds no ${sessionId ? nameOfStream(sessionId) : 'stream'} to compare with.`;
    throw new Finding('not_comparable', message, { sessionId }).in(earlierFile);
  }

  const unproved = new Map(compared.map((end) => [end.sessionId, end]));
  const manifest = await verifyExport(file, {
    onEvent(event) {
      const end = unproved.get(event.sessionId);
      if (end?.lastSeq === event.seq && end.hash === event.hash) unproved.delete(event.sessionId);
    },
  });
  const [end] = unproved.values();
  if (!end) return { manifest, earlier, compared };

  const reached = manifest.streams.find((stream) => stream.sessionId === end.sessionId)?.lastSeq ?? 0;
  const difference = reached > 0 && hasEvents ? await firstDifference(file, earlierFile, end) : undefined;
  const finding = difference ?? shortfall(manifest, earlierFile, end, reached);
  if (manifest.logId !== earlier.logId) finding.message += ' The two files come from different logs.';
  else if (finding.kind !== 'rewritten' && manifest.exportedAt < earlier.exportedAt)
    finding.message += ` By their manifests, ${earlierFile} is the later export. Are the two swapped?`;
  throw finding.in(file);
}

function shortfall(
  manifest: Manifest,
  earlierFile: string,
  { sessionId, lastSeq }: StreamEnd,
  reached: number,
): Finding {
  if (reached >= lastSeq) {
    const what = `has another hash in ${earlierFile}: the chain was rewritten at or before it.`;
    return findingAt('rewritten', { sessionId, seq: lastSeq }, what);
  }
  if (reached > 0) {
    const what = `was removed: the stream ends before it, but runs to seq ${lastSeq} in ${earlierFile}.`;
    return findingAt('removed', { sessionId, seq: reached + 1 }, what);
  }
  const name = nameOfStream(sessionId);
  if (manifest.sessionId === null)
    return new Finding('missing_stream', `${name} is missing, but is in ${earlierFile}.`, {
      sessionId,
      seq: 1,
    });
  return new Finding(
    'not_comparable',
    `it holds session ${manifest.sessionId} alone, and ${earlierFile} holds ${name}. To compare just that session, add --session ${manifest.sessionId}.`,
    { sessionId },
  );
}

/** 52 bits of a hash. They only locate a difference that whole hashes have shown. */
const startOf = (hash: string): number => parseInt(hash.slice(0, 13), 16);

/** Reads both files again, which a pipe does not allow. */
async function firstDifference(
  file: string,
  earlierFile: string,
  { sessionId, lastSeq }: StreamEnd,
): Promise<Finding | undefined> {
  if (!(await stat(file)).isFile() || !(await stat(earlierFile)).isFile()) return undefined;
  const earlierHashes = new Float64Array(lastSeq + 1);
  await verifyExport(earlierFile, {
    onEvent(event) {
      if (event.sessionId === sessionId) earlierHashes[event.seq] = startOf(event.hash);
    },
  });
  let finding: Finding | undefined;
  await verifyExport(file, {
    onEvent({ sessionId: id, seq, hash }, line) {
      if (finding || id !== sessionId || seq > lastSeq || earlierHashes[seq] === startOf(hash)) return;
      const what = `differs from ${earlierFile}: the chain was rewritten from there on.`;
      finding = findingAt('rewritten', { sessionId, seq, line }, what);
    },
  });
  return finding;
}
