import { evolve, Refusal, type Session } from '@turnlog/domain';
import { type StoredEvent, WORKSPACE_STREAM } from './log-format.js';
import { verifyExport } from './verify.js';

interface ReadOptions {
  readonly atSeq?: number;
  /** Is shown every event of the file. */
  readonly onEvent?: (event: StoredEvent) => void;
}

function cannotRead(file: string, { sessionId, seq, type, v }: StoredEvent, cause: unknown): Error {
  const isUnknown = cause instanceof Refusal && cause.code === 'UNKNOWN_EVENT';
  const why = isUnknown
    ? 'which this build does not know. Upgrade Turnlog'
    : 'with a payload that does not fit it';
  return new Error(`${file}: seq ${seq} of ${sessionId} is ${type} v${v}, ${why}.`, { cause });
}

/** A session as it stood after `atSeq`, or at the end, from a file that verifies. */
export async function readSession(
  file: string,
  sessionId: string,
  { atSeq, onEvent }: ReadOptions = {},
): Promise<Session> {
  let session: Session | null = null;
  let failure: Error | undefined;
  const { streams } = await verifyExport(file, {
    onEvent(event) {
      if (failure) return;
      try {
        if (event.sessionId === sessionId && event.seq <= (atSeq ?? Infinity))
          session = evolve(session, event);
        onEvent?.(event);
      } catch (cause) {
        // Held back, since tampering further on would be the better explanation.
        failure = cannotRead(file, event, cause);
      }
    },
  });
  const end = streams.find((stream) => stream.sessionId === sessionId);
  if (!end || sessionId === WORKSPACE_STREAM) throw new Error(`${file} holds no session ${sessionId}.`);
  if (atSeq !== undefined && atSeq > end.lastSeq)
    throw new Error(`Session ${sessionId} has no seq ${atSeq} in ${file}: its last seq is ${end.lastSeq}.`);
  if (failure) throw failure;
  return session!;
}
