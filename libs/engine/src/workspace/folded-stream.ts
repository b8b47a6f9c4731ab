import { type Caller, type Decision, type RecordedEvent, Refusal } from '@turnlog/domain';
import {
  chunkOf,
  type EventLog,
  eventsOf,
  LogUnavailable,
  readChunks,
  SeqConflict,
  type StoredEvent,
} from '@turnlog/log';
import { EMPTY_STREAM, seal, type StreamEnd } from '../sealing.js';

/** A small stream kept whole in memory. It follows the log by itself, whatever the projector does. */
export class FoldedStream<State> {
  private end: StreamEnd = EMPTY_STREAM;
  private lastChange: Promise<void> = Promise.resolve();

  constructor(
    private readonly log: EventLog,
    private readonly name: string,
    readonly state: State,
    private readonly apply: (state: State, event: RecordedEvent) => void,
  ) {}

  get lastSeq(): number {
    return this.end.seq;
  }

  async refresh(): Promise<State> {
    for await (const chunk of readChunks(this.log, this.name, this.end.seq)) this.fold(eventsOf(chunk));
    return this.state;
  }

  /** Decides on the current state and records the result, again if another node wrote first. */
  change(caller: Caller, decide: (state: State) => Decision): Promise<void> {
    const change = this.lastChange.then(async () => {
      while (!(await this.tryChange(caller, decide)));
    });
    // An outage fails the changes that wait behind this one too, or each would wait out a timeout in turn.
    const gate = change.catch((error: unknown) => {
      if (error instanceof LogUnavailable) throw error;
    });
    this.lastChange = gate;
    gate.catch(() => {
      if (this.lastChange === gate) this.lastChange = Promise.resolve();
    });
    return change;
  }

  private async tryChange(caller: Caller, decide: (state: State) => Decision): Promise<boolean> {
    const decision = decide(await this.refresh());
    if (decision instanceof Refusal) throw decision;
    if (decision.length === 0) return true;
    const events = seal(this.name, this.end, decision, caller);
    try {
      await this.log.append(chunkOf(this.name, events));
    } catch (error) {
      if (error instanceof SeqConflict) return false;
      throw error;
    }
    this.fold(events);
    return true;
  }

  private fold(events: readonly StoredEvent[]): void {
    for (const event of events) {
      // A refresh that ran meanwhile may have brought it.
      if (event.seq <= this.end.seq) continue;
      this.apply(this.state, event);
      this.end = event;
    }
  }
}
