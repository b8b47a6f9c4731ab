import assert from 'node:assert/strict';
import {
  decide,
  evolve,
  lifecycleView,
  nextDeadline,
  receiptChangedBy,
  Refusal,
  runView,
} from '@turnlog/domain';
import type { Draft, Receipt, Session, SessionCommand } from '@turnlog/domain';
import { StoredEvent } from '@turnlog/log';
import { HOLDER, tick } from '../../../domain/test/commands.js';

const NEXT_STATUSES = {
  created: ['active', 'closed_abnormally'],
  active: ['closing', 'closed_abnormally'],
  closing: ['closed', 'closed_abnormally'],
};

const movesRevision = (command: SessionCommand) =>
  command.type === 'control' ||
  command.type === 'decideRecovery' ||
  command.type === 'changeProfile' ||
  (command.type === 'transition' && command.status !== 'active');

/** One session's life. It keeps its own account of turns and receipts, and checks each command and event against it. */
export class Walk {
  session!: Session;
  now = Date.UTC(2027, 0, 1);
  events: StoredEvent[] = [];
  turns = new Map<string, string>();
  receipts = new Map<number, Receipt>();
  /** The phases, event types and reasons that the walk has met. */
  met = new Set<string>();

  constructor(
    readonly id: string,
    creation?: SessionCommand,
  ) {
    if (creation) this.send(creation);
  }

  /** A copy to try a future on. */
  fork(): Walk {
    const { session, now, events, turns, receipts } = this;
    return Object.assign(new Walk(this.id), {
      session,
      now,
      events: events.slice(-1),
      turns: new Map(turns),
      receipts: new Map(receipts),
    });
  }

  get isClosed() {
    return runView(this.session).admission_state === 'closed';
  }

  get openReceipts() {
    return [...this.receipts.values()]
      .filter(({ status }) => status === 'accepted')
      .map(({ operation }) => operation);
  }

  /** Gives the number of events recorded. */
  send(command: SessionCommand): number {
    const before = this.session ?? null;
    const text = JSON.stringify(before);
    const decision = decide(before, command, ++this.now);
    assert.equal(JSON.stringify(before), text, 'deciding, and so a refusal, changes nothing');
    if (decision instanceof Refusal) return 0;

    for (const draft of decision) this.record(draft);
    assert.equal(
      this.session.revision,
      (before?.revision ?? 0) + Number(movesRevision(command)),
      'the revision moves by the rules',
    );
    if (this.isClosed) {
      assert.deepEqual(this.openReceipts, [], 'every receipt has settled by the close');
      assert.equal(nextDeadline(this.session), null, 'a closed session has no timer');
    }
    return decision.length;
  }

  /** Lets time pass, and fires every timer that is then due. */
  jump(milliseconds: number) {
    this.now += milliseconds;
    while ((nextDeadline(this.session) ?? Infinity) <= this.now)
      assert.ok(this.send(tick()), 'a timer that is due fires');
  }

  private record({ type, payloadJson, turnId = null, batch }: Draft) {
    const before = this.session ?? null;
    assert.ok(!before || !this.isClosed, 'closed is final');
    const head = {
      id: 'e',
      sessionId: this.id,
      seq: (before?.lastSeq ?? 0) + 1,
      type,
      v: 1,
      actor: { kind: 'system', id: 'test' },
      by: HOLDER,
      turnId,
      createdAt: new Date(this.now).toISOString(),
      batch,
    };
    const event = StoredEvent.seal(head, payloadJson, this.events.at(-1)?.hash ?? '');
    this.events.push(event);
    this.session = evolve(before, event);

    const [from, to] = [before ?? this.session, this.session].map((session) => lifecycleView(session).status);
    assert.ok(from === to || NEXT_STATUSES[from].includes(to), `status may go from ${from} to ${to}`);
    this.checkTurn(event);
    this.checkReceipt(event);

    const { reason, cause, decision, code } = event.payload as Record<string, string>;
    const attention = runView(this.session).attention?.code;
    for (const fact of [this.session.phase, attention, type, reason, cause, decision, code])
      this.met.add(fact);
  }

  private checkTurn({ type, turnId, payload }: StoredEvent) {
    const status = this.turns.get(turnId!);
    const firstOpen = [...this.turns].find(([, each]) => each === 'queued' || each === 'running')?.[0];
    if (type === 'turn.queued') {
      assert.equal(turnId, String(this.turns.size + 1), 'turns are numbered in order');
      this.turns.set(turnId!, 'queued');
    } else if (type === 'turn.started') {
      assert.equal(status, 'queued', 'no turn starts twice');
      assert.equal(turnId, firstOpen, 'turns run one at a time, in order');
      assert.equal(this.session.phase, 'active', 'only an active session starts a turn');
      const { standing, usage, limits } = this.session;
      assert.deepEqual(
        [standing.blocked_by, standing.mismatch],
        [null, null],
        'no turn starts against the catalog',
      );
      assert.ok(
        usage.tokenCount < (limits.token_limit ?? Infinity) &&
          Number(usage.costUsd) < Number(limits.cost_limit_usd),
        'no turn starts on a spent budget',
      );
      this.turns.set(turnId!, 'running');
    } else if (type === 'turn.ended') {
      assert.match(status!, /^(queued|running)$/, 'a turn ends once');
      this.turns.set(turnId!, payload.status);
    } else if (type === 'session.profile_changed') {
      assert.ok(![...this.turns.values()].includes('running'), 'the profile stays while a turn runs');
    } else if (type === 'recovery.decided' && turnId) {
      assert.equal(status, 'outcome_unknown', 'only an unknown outcome is decided');
      this.turns.set(turnId, payload.decision === 'abandon' ? 'cancelled' : 'completed');
    }
  }

  private checkReceipt(event: StoredEvent) {
    const receipt = receiptChangedBy(this.session, event);
    if (!receipt) return;
    if (receipt.seq !== event.seq)
      assert.equal(this.receipts.get(receipt.seq)?.status, 'accepted', 'a receipt settles once');
    this.receipts.set(receipt.seq, receipt);
  }
}
