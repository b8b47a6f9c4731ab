import type { Session } from '@turnlog/sdk';
import { client } from '../../client.js';
import { type Entry, entryOf, type Row, Rows } from './rows.js';

const FIRST_PAGE = 200;
const LATER_PAGE = 500;
const MOST_ROWS = 1500;
const ROWS_KEPT = 500;
const MOST_NEW_ENTRIES = 10_000;
const ENTRIES_KEPT = 5000;
/** Deltas can come faster than they are worth drawing. */
const DRAW_GAP_MS = 40;

/** The end of a session's log as rows. The stream adds to its end, and `loadOlder` to its start. */
export class Transcript {
  /** The messages that wait, by turn. */
  readonly queue = new Map<string, string>();
  /** Whether the events from before the stream began have come. */
  isOpen = false;
  /** While the reader has scrolled back, no row is dropped. */
  isHeld = false;

  private entries: Entry[] = [];
  private mostEntries = MOST_NEW_ENTRIES;
  private folded = new Rows();
  private firstSeq: number;
  private readonly turnsBegun = new Set<string>();
  private loading?: Promise<void>;
  private version = 0;
  private isDrawDue = false;
  private readonly listeners = new Set<() => void>();

  constructor(private readonly atStart: Session) {
    this.firstSeq = atStart.next_seq;
  }

  /** The same array until rows come or go at the start. */
  get rows(): readonly Row[] {
    return this.folded.list;
  }

  get hasOlder(): boolean {
    return this.firstSeq > 1;
  }

  readonly getVersion = (): number => this.version;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  readonly append = (entries: Entry[]): void => {
    for (const entry of entries) {
      this.entries.push(entry);
      this.folded.add(entry);
      this.noteTurn(entry);
    }
    const isLong = this.rows.length > MOST_ROWS || this.entries.length > this.mostEntries;
    if (isLong && !this.isHeld && !this.loading) this.dropOldest();
    if (this.isDrawDue) return;
    this.isDrawDue = true;
    setTimeout(() => this.draw(), DRAW_GAP_MS);
  };

  loadOlder(): Promise<void> {
    return (this.loading ??= this.readPage().finally(() => (this.loading = undefined)));
  }

  private async readPage(): Promise<void> {
    if (!this.hasOlder) return;
    const throughSeq = this.firstSeq - 1;
    const afterSeq = Math.max(0, throughSeq - (this.isOpen ? LATER_PAGE : FIRST_PAGE));
    const page: Entry[] = [];
    for await (const lines of client.sessions.events.lines(this.atStart.id, { afterSeq, throughSeq }))
      page.push(...lines.map(entryOf));
    for (const entry of page) this.noteTurn(entry);
    if (!this.isOpen && this.waitingIn(page) < this.atStart.queued_turn_count) await this.readQueue();
    this.isOpen = true;
    this.refold(page.concat(this.entries));
    this.draw();
  }

  /** How many of the page's own messages waited when the stream began. */
  private waitingIn(page: Entry[]): number {
    const waiting = new Set<string | null>();
    for (const { type, turnId, seq } of page) {
      if (seq >= this.atStart.next_seq) break;
      if (type === 'turn.queued') waiting.add(turnId);
      if (type === 'turn.started' || type === 'turn.ended') waiting.delete(turnId);
    }
    return waiting.size;
  }

  /** For messages that were queued before the first page. */
  private async readQueue(): Promise<void> {
    for await (const turn of client.sessions.turns.list(this.atStart.id, { pageSize: 1000 }))
      if (turn.status === 'queued') this.enqueue(turn.turn_id, turn.message);
  }

  private noteTurn({ type, turnId, payload }: Entry): void {
    if (type === 'turn.queued') this.enqueue(turnId!, payload.message as string);
    if (type === 'turn.started' || type === 'turn.ended') {
      this.turnsBegun.add(turnId!);
      this.queue.delete(turnId!);
    }
  }

  private enqueue(turnId: string, message: string): void {
    if (!this.turnsBegun.has(turnId)) this.queue.set(turnId, message);
  }

  /** Laying out the list takes time for each row, so a page that stays open must not gather them for ever. */
  private dropOldest(): void {
    const oldestSeq = this.entries.at(-1)!.seq - ENTRIES_KEPT;
    // The cut falls where a row begins, so that no answer loses its start.
    const first = this.rows.slice(-ROWS_KEPT).find(({ entry }) => entry.seq >= oldestSeq) ?? this.rows.at(-1);
    this.refold(this.entries.slice((first?.entry.seq ?? oldestSeq) - this.firstSeq));
  }

  private refold(entries: Entry[]): void {
    this.folded = new Rows(new Set(this.rows.map(({ key }) => key)));
    for (const entry of entries) this.folded.add(entry);
    this.entries = entries;
    this.mostEntries = entries.length + MOST_NEW_ENTRIES;
    this.firstSeq = entries[0]!.seq;
  }

  private draw(): void {
    this.isDrawDue = false;
    this.version++;
    for (const listener of this.listeners) listener();
  }
}
