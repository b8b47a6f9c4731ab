import { EventEmitter, once, setMaxListeners } from 'node:events';
import type { Lease, Order, StartFailure, WorkerProtocol } from '@turnlog/sdk';
import { type Agent, OutcomeUnknown } from './agent.js';
import { isSessionGone, reasonOf } from './failures.js';
import { LeaseLine } from './lease-line.js';
import { OpenAgent } from './open-agent.js';
import { retrying } from './retrying.js';
import { TurnRun } from './turn-run.js';

export interface HeldSessionContext {
  readonly protocol: WorkerProtocol;
  readonly agent: Agent;
  readonly workerId: string;
  readonly idleSeconds: number;
  readonly openSeconds: number;
  readonly stopGraceSeconds: number;
  /** Aborts when a release is no longer worth sending again. A lease that is not released runs out. */
  readonly hurried: AbortSignal;
  /** The session has had a turn or has none to run, so it is fair to make it leave. */
  onBreak(session: HeldSession): void;
  onError(error: unknown): void;
}

/** A session for as long as this worker holds its lease: follows the server's orders, one turn at a time. */
export class HeldSession {
  /** Null while there is work. */
  idleSince: number | null = null;
  isLeaving = false;
  private order: Order | undefined;
  private turn: TurnRun | undefined;
  private isTurnRunning = false;
  /** For the person who must decide what became of the turn. */
  private whyUnknown: string | undefined;
  private readonly orders = new EventEmitter();
  private readonly over = new AbortController();
  private readonly line: LeaseLine;

  constructor(
    readonly lease: Lease,
    private readonly context: HeldSessionContext,
  ) {
    setMaxListeners(0, this.over.signal);
    this.line = new LeaseLine(context.protocol, lease, this.over.signal);
  }

  /** Ends when the lease is released or lost, and never fails. */
  async run(): Promise<void> {
    const { protocol, hurried } = this.context;
    void this.watchOrders().catch((error: unknown) => this.giveUp(error));
    const { agent, failure } = await this.open();
    if (agent) await this.work(agent).catch((error: unknown) => this.giveUp(error));
    this.kill();
    await agent?.close().catch(this.context.onError);
    await retrying(() => protocol.release(this.lease, { failure, reason: this.whyUnknown }), hurried).catch(
      (error: unknown) => this.giveUp(error),
    );
  }

  /** Starts no further turn, and lets go once the running one has ended. */
  leave(): void {
    this.isLeaving = true;
    if (!this.isTurnRunning) this.kill();
  }

  interrupt(): void {
    this.turn?.interrupt();
  }

  /** Stops the agent and writes nothing more, not even the end of a running turn. */
  kill(): void {
    this.isLeaving = true;
    this.over.abort();
    this.interrupt();
  }

  private giveUp(error: unknown): void {
    this.kill();
    if (error instanceof OutcomeUnknown) this.whyUnknown = reasonOf(error);
    if (!isSessionGone(error)) this.context.onError(error);
  }

  /** Runs beside the work, so that a stop reaches a busy agent. */
  private async watchOrders(): Promise<void> {
    while (!this.over.signal.aborted) {
      const { action, turn_id: turnId } = (this.order = await this.line.orderAfter(this.order?.tag));
      if (action === 'kill') this.kill();
      if (action === 'release') this.leave();
      if (action === 'stop_turn' && turnId === this.turn?.turnId) this.interrupt();
      this.orders.emit('order');
    }
  }

  private async open(): Promise<{ agent?: OpenAgent; failure?: StartFailure }> {
    const {
      session_id: sessionId,
      profile_id: profileId,
      kind,
      technical,
      model,
      repository,
      checkpoint,
    } = this.lease;
    const session = {
      sessionId,
      profileId,
      kind,
      technical,
      model,
      repository,
      checkpoint,
      files: this.line.files,
      readHistory: (beforeSeq: number) => this.line.readHistory(beforeSeq),
      signal: this.over.signal,
    };
    const { agent, openSeconds, stopGraceSeconds, onError } = this.context;
    const failed = (error: unknown): StartFailure => {
      onError(error);
      return { code: checkpoint ? 'RESTORE_FAILED' : 'STARTUP_FAILED', reason: reasonOf(error) };
    };

    // Heartbeats would keep the lease of an agent that hangs here for ever.
    let failure: StartFailure | undefined;
    const timer = setTimeout(() => {
      if (!this.over.signal.aborted)
        failure = failed(new Error(`The agent did not open the session within ${openSeconds} s.`));
      this.kill();
    }, openSeconds * 1000);
    const opened = await OpenAgent.open(agent, session, stopGraceSeconds * 1000).catch((error: unknown) => {
      if (!this.over.signal.aborted) failure = failed(error);
      return undefined;
    });
    clearTimeout(timer);
    return { agent: opened, failure };
  }

  private async work(agent: OpenAgent): Promise<void> {
    for (let obeyed: Order | undefined; !this.isLeaving;) {
      if (this.order === obeyed) await this.nextOrder();
      const { action, turn_id: turnId } = (obeyed = this.order!);
      if (this.isLeaving) return;
      if (action === 'confirm_ready') await this.line.confirmReady();
      if (action === 'run_turn') await this.runTurn(agent, turnId!);
    }
  }

  /** Idleness has a clock of its own, since a poll can end early for reasons that say nothing of the session. */
  private async nextOrder(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    if (this.order?.action === 'idle') {
      this.idleSince = performance.now();
      timer = setTimeout(() => this.leave(), this.context.idleSeconds * 1000);
      this.context.onBreak(this);
    }
    try {
      await once(this.orders, 'order', { signal: this.over.signal });
    } finally {
      clearTimeout(timer);
      this.idleSince = null;
    }
  }

  private async runTurn(agent: OpenAgent, turnId: string): Promise<void> {
    const last = this.turn;
    // An order can still name a turn that has just ended.
    if (last?.turnId === turnId && last.hasStarted) return;
    const { state, manifest } = this.lease.checkpoint ?? {};
    const committed = last?.committed ?? { state: state ?? undefined, manifest: manifest ?? undefined };
    const turn = (this.turn = new TurnRun(turnId, this.line, agent, committed));
    this.isTurnRunning = true;
    await turn.run({ lease: this.lease, workerId: this.context.workerId });
    this.isTurnRunning = false;
    if (!turn.isAgentSound) this.leave();
    else if (turn.hasStarted) this.context.onBreak(this);
  }
}
