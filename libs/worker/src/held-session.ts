import type { AgentEvent, Lease, Order, TurnEnding, WorkerProtocol } from '@turnlog/sdk';
import type { Agent } from './agent.js';
import { Outbox } from './outbox.js';
import { retrying } from './retrying.js';

/** Also how long an idle session is kept, since a poll that brings no news lets it go. */
const POLL_SECONDS = 30;
const RELEASE_PATIENCE_MS = 3000;
const MAX_REASON_LENGTH = 1000;

export interface HeldSessionContext {
  readonly protocol: WorkerProtocol;
  readonly agent: Agent;
  /** Aborts when the worker stops trying to reach the server. */
  readonly abandoned: AbortSignal;
  onIdle(): void;
}

/** A session for as long as this worker holds its lease: follows the server's orders, one turn at a time. */
export class HeldSession {
  isIdle = false;
  private turn: Promise<void> = Promise.resolve();
  private stopTurn = new AbortController();
  private readonly stopPolling = new AbortController();
  private isLeaving = false;
  private lastBatch = 0;

  constructor(
    readonly lease: Lease,
    private readonly context: HeldSessionContext,
  ) {}

  /** Ends when the lease is released or lost. */
  async run(): Promise<void> {
    try {
      await this.followOrders();
    } catch (error) {
      this.stopTurn.abort();
      if (!this.stopPolling.signal.aborted) throw error;
    } finally {
      await this.turn.finally(() => this.release());
    }
  }

  /** Starts no further turn, and lets go once the running one has ended. */
  leave(): void {
    this.isLeaving = true;
    this.isIdle = false;
    const stop = (): void => this.stopPolling.abort();
    this.turn.then(stop, stop);
  }

  interrupt(): void {
    this.stopTurn.abort();
  }

  private async followOrders(): Promise<void> {
    const { signal } = this.stopPolling;
    for (let known: Order | undefined; !signal.aborted;) {
      const request = { known: known?.tag, wait: POLL_SECONDS };
      const order: Order = await retrying(
        () => this.context.protocol.nextOrder(this.lease, request, signal),
        signal,
      );
      const isNews = order.action !== known?.action || order.turn_id !== known.turn_id;
      known = order;
      if (order.action === 'release' || (order.action === 'idle' && !isNews)) return;
      if (!isNews) continue;

      await this.turn;
      if (this.isLeaving) return;
      this.isIdle = order.action === 'idle';
      if (this.isIdle) this.context.onIdle();
      else {
        this.turn = this.runTurn(order.turn_id!);
        this.turn.catch(() => this.stopPolling.abort());
      }
    }
  }

  private async runTurn(turnId: string): Promise<void> {
    this.stopTurn = new AbortController();
    const { message } = await this.call((protocol) => protocol.startTurn(this.lease, turnId));
    if (message === null) return;
    const ending = await this.runAgent(turnId, message);
    await this.call((protocol) => protocol.endTurn(this.lease, turnId, ending));
  }

  private async runAgent(turnId: string, message: string): Promise<TurnEnding> {
    const { signal } = this.stopTurn;
    const outbox = new Outbox((events) => this.sendBatch(turnId, events));
    const emit = (type: string, payload: Record<string, unknown>): Promise<void> =>
      outbox.add({ type, payload });
    let usage: TurnEnding['usage'];
    let failure: string | undefined;
    try {
      try {
        usage = (
          await this.context.agent.runTurn({
            sessionId: this.lease.session_id,
            turnId,
            message,
            signal,
            emit,
          })
        )?.usage;
      } finally {
        await outbox.flushed();
      }
    } catch (error) {
      failure = (error instanceof Error ? error.message : String(error)).slice(0, MAX_REASON_LENGTH);
    }
    if (signal.aborted) return { status: 'interrupted', reason: 'worker_shutdown', usage };
    return { status: failure === undefined ? 'completed' : 'failed', reason: failure, usage };
  }

  private async sendBatch(turnId: string, events: AgentEvent[]): Promise<void> {
    const batch = this.lastBatch + 1;
    await this.call((protocol) => protocol.appendEvents(this.lease, { turn_id: turnId, batch }, events));
    this.lastBatch = batch;
  }

  /** Not worth long: a lease that is not released runs out. */
  private release(): Promise<void> {
    return retrying(
      () => this.context.protocol.release(this.lease, {}),
      AbortSignal.timeout(RELEASE_PATIENCE_MS),
    );
  }

  private call<Result>(send: (protocol: WorkerProtocol) => Promise<Result>): Promise<Result> {
    return retrying(() => send(this.context.protocol), this.context.abandoned);
  }
}
