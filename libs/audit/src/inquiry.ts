import type { Chain, Chains } from './chains.js';
import { Finding, findingAt } from './finding.js';
import type { Line } from './lines.js';
import type { StoredEvent } from './log-format.js';
import type { Manifest } from './manifest.js';

/**
 * Works out what happened at the first line that does not fit, from the lines after it.
 * That line cannot be trusted even for its own session and seq, since those may be what was edited.
 */
export class Inquiry {
  /** The stream that the line names, as it stood before it. */
  private readonly before: Chain | undefined;
  /** The event that is absent if the line is left out, and that the line stands in for. */
  private original?: { sessionId: string; seq: number };
  /** The stream goes on from this line, and not from the earlier one with the same seq. */
  private displacesEarlier = false;

  constructor(
    private readonly chains: Chains,
    readonly line: Line,
    private readonly event: StoredEvent | undefined,
  ) {
    this.before = event && chains.of(event.sessionId);
  }

  /** A later event that does not fit either. */
  noteMisfit(later: StoredEvent): void {
    const seq = later.seq - 1;
    this.noteLink(later.sessionId, seq, (hash) => later.chainedTo({ seq, hash }) !== undefined);
  }

  noteManifest({ streams }: Manifest): void {
    for (const end of streams) this.noteLink(end.sessionId, end.lastSeq, (hash) => hash === end.hash);
  }

  /** Something later in the file vouches for the hash of this session's event at this seq. */
  private noteLink(sessionId: string, seq: number, vouchesFor: (hash: string) => boolean): void {
    const { event } = this;
    const { seq: lastSeq, hash } = this.chains.of(sessionId);
    if (seq === lastSeq + 1 && (!event || vouchesFor(event.hash))) this.original ??= { sessionId, seq };
    if (event?.sessionId === sessionId && event.seq === seq && seq === this.before!.seq && seq === lastSeq)
      this.displacesEarlier ||= event.hash !== hash && vouchesFor(event.hash);
  }

  conclude(): Finding {
    const { event, before, original } = this;
    const { number: line, flaw } = this.line;
    if (!event || !before) {
      const why = `the line ${flaw ?? 'is no event'}.`;
      if (original) return findingAt('edited', { ...original, line }, `was edited: ${why}`);
      return new Finding('inserted', `line ${line} was inserted or damaged: ${why}`, { line });
    }

    const { sessionId, seq } = event;
    const due = before.seq + 1;
    const reached = this.chains.of(sessionId).seq;
    if (original && (original.sessionId !== sessionId || original.seq !== seq))
      return findingAt(
        'edited',
        { ...original, line },
        'was edited: the line now gives another session or seq.',
      );
    if (reached >= seq) {
      const place = { sessionId, seq, line: this.displacesEarlier ? before.lastLine : line };
      return findingAt('inserted', place, 'was inserted: the stream has another event with that seq.');
    }
    const place = { sessionId, seq: due, line };
    if (seq === due) {
      const orEarlier = due > 1 ? ` (Giving seq ${due - 1} a new hash has the same effect.)` : '';
      return findingAt('edited', place, `was edited: it does not match its hash.${orEarlier}`);
    }
    if (reached >= due)
      return findingAt('reordered', place, `was reordered: seq ${seq} is in its place, and it comes later.`);
    return findingAt('removed', place, `was removed: the stream goes on with seq ${seq}.`);
  }
}
