import type { SessionEvent } from '@turnlog/sdk';
import { isEngineEvent } from '../../parts/events.js';
import { remarkOn } from './remarks.js';

export interface Entry extends SessionEvent {
  line: string;
}

export const entryOf = (line: string): Entry => ({ ...(JSON.parse(line) as SessionEvent), line });

interface Base {
  /** The seq of one of its events. It stays when earlier events join the row. */
  key: number;
  /** Its first event. */
  entry: Entry;
  /** The last event that joined it. A row is changed in place, so this tells when to draw it again. */
  changedAt?: number;
}

export interface MessageRow extends Base {
  kind: 'message';
  /** Unknown if it came before the events that are loaded. */
  queued?: Entry;
}

export interface SpeechRow extends Base {
  kind: 'speech';
  text: string;
}

/** A tool call, a request, or both. Any part may lie outside the events that are loaded. */
export interface CallRow extends Base {
  kind: 'call';
  use?: Entry;
  request?: Entry;
  resolution?: Entry;
  result?: Entry;
}

export type Row = MessageRow | SpeechRow | CallRow | (Base & { kind: 'remark' | 'other' });

/** Folds a run of events, which may begin anywhere, into rows. Each event takes constant time. */
export class Rows {
  readonly list: Row[] = [];
  /** These hold what is still open: by turn, by voice, by voice and call, and by request. */
  private readonly queued = new Map<string | null, Entry>();
  private readonly speeches = new Map<string, SpeechRow>();
  private readonly calls = new Map<string, CallRow>();
  private readonly requests = new Map<unknown, CallRow>();

  /** `earlierKeys` are those of the rows that these replace. */
  constructor(private readonly earlierKeys: ReadonlySet<number> = new Set()) {}

  add(entry: Entry): void {
    const { type, turnId, payload } = entry;
    if (type === 'turn.queued') this.queued.set(turnId, entry);
    else if (type === 'turn.started') this.addMessage(entry);
    else if (type === 'turn.ended') this.endTurn(entry);
    else if (type === 'request.opened') this.addRequest(entry);
    else if (type === 'request.resolved') this.addResolution(entry);
    else if (type === 'tool_use' && typeof payload.name === 'string') this.addUse(entry);
    else if (type === 'tool_result' && typeof payload.text === 'string') this.addResult(entry);
    else if ((type === 'assistant' || type === 'assistant_delta') && typeof payload.text === 'string')
      this.addSpeech(entry, payload.text);
    else if (remarkOn(entry)) this.push({ kind: 'remark', key: entry.seq, entry });
    else if (!isEngineEvent(entry) && type !== 'execution.activated')
      this.push({ kind: 'other', key: entry.seq, entry });
  }

  private push<Added extends Row>(row: Added): Added {
    this.list.push(row);
    return row;
  }

  /** The row that the event belongs to, which keeps the key that the reader's place is held by. */
  private join<Joined extends Row>(row: Joined | undefined, { seq }: Entry): Joined | undefined {
    if (!row) return undefined;
    if (this.earlierKeys.has(seq)) row.key = seq;
    row.changedAt = seq;
    return row;
  }

  private newCall(entry: Entry): CallRow {
    return this.push<CallRow>({ kind: 'call', key: entry.seq, entry });
  }

  /** A message stands where its turn began, not where it was queued, so that its answer follows it. */
  private addMessage(entry: Entry): void {
    this.push({ kind: 'message', key: entry.seq, entry, queued: this.queued.get(entry.turnId) });
    this.queued.delete(entry.turnId);
  }

  private endTurn(entry: Entry): void {
    this.speeches.delete(voiceOf(entry));
    if (this.queued.has(entry.turnId)) this.addMessage(entry);
    else this.push({ kind: 'remark', key: entry.seq, entry });
  }

  private addSpeech(entry: Entry, text: string): void {
    const row =
      this.join(this.speeches.get(voiceOf(entry)), entry) ??
      this.push<SpeechRow>({ kind: 'speech', key: entry.seq, entry, text: '' });
    if (entry.type === 'assistant') {
      row.text = text;
      this.speeches.delete(voiceOf(entry));
    } else {
      row.text += text;
      this.speeches.set(voiceOf(entry), row);
    }
  }

  private addUse(entry: Entry): void {
    this.speeches.delete(voiceOf(entry));
    const row = this.newCall(entry);
    row.use = entry;
    this.calls.set(callKey(entry, entry.payload.id), row);
  }

  private addRequest(entry: Entry): void {
    const key = callKey(entry, entry.payload.tool_use_id);
    const call = this.calls.get(key);
    const row = this.join(call?.request ? undefined : call, entry) ?? this.newCall(entry);
    row.request = entry;
    this.requests.set(entry.payload.request_id, row);
    if (!call) this.calls.set(key, row);
  }

  private addResolution(entry: Entry): void {
    const row = this.join(this.requests.get(entry.payload.request_id), entry) ?? this.newCall(entry);
    row.resolution = entry;
    this.requests.delete(entry.payload.request_id);
  }

  private addResult(entry: Entry): void {
    const key = callKey(entry, entry.payload.tool_use_id);
    (this.join(this.calls.get(key), entry) ?? this.newCall(entry)).result = entry;
    this.calls.delete(key);
  }
}

/** Appended events have no turn, and one person's must not join another's. */
const voiceOf = ({ turnId, by }: Entry): string => turnId ?? by;

/** An event with no usable id pairs with nothing. */
function callKey(entry: Entry, id: unknown): string {
  return typeof id === 'string' ? `${voiceOf(entry)} ${id}` : String(entry.seq);
}
