import { Finding, findingAt, nameOfStream } from './finding.js';
import { type ChainEnd, EMPTY_CHAIN, StoredEvent } from './log-format.js';
import { isSeq, isStreamId, type Manifest } from './manifest.js';

/** A stream, as far as it has verified. */
export interface Chain extends ChainEnd {
  readonly firstLine: number;
  readonly lastLine: number;
}

const NO_CHAIN: Chain = { ...EMPTY_CHAIN, firstLine: 0, lastLine: 0 };

/** Undefined for a line that is no event. */
export function eventOf(text: string): StoredEvent | undefined {
  try {
    const event = StoredEvent.parse(text);
    return isStreamId(event.sessionId) && isSeq(event.seq) && text.includes(',"hash":"') ? event : undefined;
  } catch {
    return undefined;
  }
}

/** Every stream of one file. */
export class Chains {
  private readonly byId = new Map<string, Chain>();

  get ids(): string[] {
    return [...this.byId.keys()];
  }

  of(sessionId: string): Chain {
    return this.byId.get(sessionId) ?? NO_CHAIN;
  }

  /** Takes the event in, if it is the next of its stream and its hash is right. */
  extend(event: StoredEvent, line: number): boolean {
    const chain = this.of(event.sessionId);
    const end = event.chainedTo(chain);
    if (!end) return false;
    this.byId.set(event.sessionId, {
      seq: end.seq,
      hash: end.hash,
      firstLine: chain.firstLine || line,
      lastLine: line,
    });
    return true;
  }

  /** The first stream that does not end where the manifest says. */
  differenceFrom({ streams }: Manifest): Finding | undefined {
    for (const { sessionId, lastSeq, hash } of streams) {
      const chain = this.of(sessionId);
      if (chain === NO_CHAIN) {
        const message = `${nameOfStream(sessionId)} is missing: the manifest lists it from seq 1 to ${lastSeq}.`;
        return new Finding('missing_stream', message, { sessionId, seq: 1 });
      }
      const ends = `the stream ends at seq ${chain.seq} (line ${chain.lastLine}), and the manifest says ${lastSeq}.`;
      if (chain.seq < lastSeq)
        return findingAt('removed', { sessionId, seq: chain.seq + 1 }, `was removed: ${ends}`);
      if (chain.seq > lastSeq) {
        const line = chain.seq === lastSeq + 1 ? chain.lastLine : undefined;
        return findingAt('inserted', { sessionId, seq: lastSeq + 1, line }, `was inserted: ${ends}`);
      }
      if (chain.hash !== hash) {
        const what =
          'does not have the hash in the manifest: the chain was rewritten at or before it, or the manifest was edited.';
        return findingAt('rewritten', { sessionId, seq: lastSeq, line: chain.lastLine }, what);
      }
    }
    if (streams.length === this.byId.size) return undefined;
    const listed = new Set(streams.map((end) => end.sessionId));
    const sessionId = this.ids.find((id) => !listed.has(id))!;
    const place = { sessionId, seq: 1, line: this.of(sessionId).firstLine };
    return findingAt('unlisted_stream', place, 'starts a stream that the manifest does not list.');
  }
}
