import type { Random } from '../random.js';
import type { RunRecord, Write } from '../record.js';
import type { Site } from '../site/site.js';
import { type Call, Caller } from './caller.js';
import type { Intent } from './intents.js';

/** Writes with an `Idempotency-Key` and reads sessions, and records what it was told. */
export class Client {
  readonly caller: Caller;
  private readonly acknowledged: { call: Call; write: Write }[] = [];

  /** All clients share `acknowledgedSeqs`, so that each must see the others' appends. */
  constructor(
    site: Site,
    readonly random: Random,
    private readonly record: RunRecord,
    private readonly acknowledgedSeqs: Map<string, number>,
  ) {
    this.caller = new Caller(site, random, record);
  }

  /** One that `givesUp` makes a single attempt. */
  async write({ path, body, told, ...expected }: Intent, givesUp = false) {
    const write: Write = { ...expected, outcome: 'unknown', attempts: givesUp ? 1 : 0, answers: [] };
    this.record.writes.push(write);
    const call: Call = { method: 'POST', path, body, headers: { 'idempotency-key': write.mark } };
    const answer = await (givesUp
      ? this.caller.attempt(call)
      : this.caller.insist(call, () => write.attempts++));
    if (!answer) return write;

    const parsed = JSON.parse(answer.text);
    if (answer.status >= 300 || parsed.no_op) {
      // An attempt that a frozen node still holds may be accepted later.
      if (write.attempts === 1) write.outcome = 'refused';
      return write;
    }
    write.outcome = 'acknowledged';
    write.answers.push(answer.text);
    write.place = { ...write.place, ...told?.(parsed, answer.text) };
    const { sessionId, seq = 1 } = write.place;
    this.acknowledgedSeqs.set(sessionId, Math.max(seq, this.acknowledgedSeqs.get(sessionId) ?? 0));
    this.acknowledged.push({ call, write });
    return write;
  }

  /** Sends any write again that was acknowledged, however many faults ago. */
  async repeat() {
    if (this.acknowledged.length === 0) return;
    const { call, write } = this.random.pick(this.acknowledged);
    const answer = await this.caller.attempt(call);
    if (answer && answer.status !== 429) write.answers.push(answer.text);
  }

  /** The list comes from the read models alone, and must be as current as a read of one session. */
  async list() {
    const before = [...this.acknowledgedSeqs];
    const page = await this.caller.read('/v1/sessions?limit=10');
    if (!page) return;
    const oldestId = page.next_cursor ? page.items.at(-1).id : '';
    for (const [sessionId, acknowledgedSeq] of before.filter(([id]) => id >= oldestId)) {
      const nextSeq = page.items.find(({ id }) => id === sessionId)?.next_seq ?? 1;
      this.record.reads.push({ sessionId, lastSeq: nextSeq - 1, acknowledgedSeq });
    }
  }

  async look(sessionId: string) {
    const acknowledgedSeq = this.acknowledgedSeqs.get(sessionId) ?? 0;
    const session = await this.caller.read(`/v1/sessions/${sessionId}`);
    if (session) this.record.reads.push({ sessionId, lastSeq: session.next_seq - 1, acknowledgedSeq });
    return session;
  }
}
