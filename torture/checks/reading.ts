import type { RunRecord } from '../record.js';

/** Each reader got its session from the first event on: every event once, in order, with the stored bytes. */
export function* checkReaders({ readers, log }: RunRecord) {
  for (const { sessionId, frames, dueSeq } of readers) {
    const reader = `The reader of session ${sessionId}`;
    const misplaced = frames.findIndex(({ id }, index) => id !== String(index + 1));
    const altered = frames.findIndex(({ data }, index) => data !== log[sessionId]?.[index]);
    if (misplaced >= 0) yield `${reader} got event ${frames[misplaced].id} in place of ${misplaced + 1}.`;
    else if (altered >= 0) yield `${reader} got an event ${altered + 1} that is not the stored one.`;
    else if (frames.length < dueSeq) yield `${reader} got only ${frames.length} of ${dueSeq} events.`;
  }
}

/** A read of a session or of the list, on any node, shows every append that was acknowledged before it was sent. */
export function* checkReads({ reads }: RunRecord) {
  for (const { sessionId, lastSeq, acknowledgedSeq } of reads) {
    if (lastSeq < acknowledgedSeq)
      yield `Session ${sessionId} was read at seq ${lastSeq} after ${acknowledgedSeq} was acknowledged.`;
  }
}
