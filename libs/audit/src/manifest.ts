/** The last line of an export. It says where each stream ends, which no chain can say of itself. */
import { Finding } from './finding.js';
import { sessionIdOf, WORKSPACE_STREAM } from './log-format.js';

const FORMAT = 'turnlog-export';
const VERSION = 1;
const STREAMS_PER_PIECE = 250;

/** Every version starts like this, so that any build can tell an export that is too new for it. */
export const MANIFEST_START = `{"format":"${FORMAT}",`;

export interface StreamEnd {
  /** As its events give it: a session's id, or `workspace`. */
  readonly sessionId: string;
  readonly lastSeq: number;
  readonly hash: string;
}

export interface ExportOrigin {
  readonly logId: string;
  readonly exportedAt: string;
  /** Null for the whole log. */
  readonly sessionId: string | null;
}

export interface Manifest extends ExportOrigin {
  readonly eventCount: number;
  readonly streams: readonly StreamEnd[];
}

/** Undefined for a stream that is not exported. Only those named here are, so a new kind of secret stays in. */
export function exportedIdOf(stream: string): string | undefined {
  return stream === WORKSPACE_STREAM ? stream : sessionIdOf(stream);
}

function eventCountOf(streams: Iterable<StreamEnd>): number {
  let count = 0;
  for (const { lastSeq } of streams) count += lastSeq;
  return count;
}

/** One line in pieces, since it grows with the number of sessions. It goes through `streams` twice. */
export function* manifestPieces(origin: ExportOrigin, streams: Iterable<StreamEnd>): Generator<string> {
  const facts = { format: FORMAT, version: VERSION, ...origin, eventCount: eventCountOf(streams) };
  let piece = `${JSON.stringify(facts).slice(0, -1)},"streams":[`;
  let count = 0;
  for (const end of streams) {
    piece += (count > 0 ? ',' : '') + JSON.stringify(end);
    if (++count % STREAMS_PER_PIECE > 0) continue;
    yield piece;
    piece = '';
  }
  yield `${piece}]}\n`;
}

export function isStreamId(value: unknown): value is string {
  return typeof value === 'string' && /^[\w-]{1,100}$/.test(value);
}

export function isSeq(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 1;
}

function isStreamEnd(end: Partial<StreamEnd> | null): boolean {
  return isStreamId(end?.sessionId) && isSeq(end.lastSeq) && typeof end.hash === 'string';
}

function flawOf({ logId, exportedAt, sessionId, eventCount, streams }: Manifest): string | undefined {
  if (typeof logId !== 'string' || typeof exportedAt !== 'string') return 'it lacks its logId or exportedAt';
  if (!Array.isArray(streams) || !streams.every(isStreamEnd)) return 'its list of streams is malformed';
  if (new Set(streams.map((end) => end.sessionId)).size < streams.length) return 'it lists a stream twice';
  if (sessionId !== null && (streams.length !== 1 || streams[0].sessionId !== sessionId))
    return 'its sessionId does not fit its streams';
  return Number.isSafeInteger(eventCount) ? undefined : 'it lacks its eventCount';
}

function badManifest(line: number, flaw: string): Finding {
  return new Finding('bad_manifest', `the manifest (line ${line}) is damaged: ${flaw}.`, { line });
}

export function parseManifest(text: string, line: number): Manifest | Finding {
  let manifest: Manifest & { version: unknown };
  try {
    manifest = JSON.parse(text) as typeof manifest;
  } catch {
    return badManifest(line, 'it is not valid JSON');
  }
  const { version } = manifest;
  if (typeof version === 'number' && version > VERSION) {
    const message = `this export has format version ${version}, and this build reads up to ${VERSION}. Upgrade Turnlog.`;
    return new Finding('newer_format', message, { line });
  }
  const flaw = version === VERSION ? flawOf(manifest) : 'it has no known version';
  return flaw ? badManifest(line, flaw) : manifest;
}

/** Asked after the streams are compared, since that names what is missing and a count does not. */
export function miscountOf({ eventCount, streams }: Manifest, line: number): Finding | undefined {
  const listed = eventCountOf(streams);
  if (listed === eventCount) return undefined;
  return badManifest(line, `it counts ${eventCount} events, but its streams hold ${listed}`);
}
