import type { UsageReport } from '@turnlog/sdk';

/** One turn, as its agent sees it. */
export interface AgentTurn {
  readonly sessionId: string;
  readonly turnId: string;
  readonly message: string;
  /** Aborts when the agent must stop. It should then return, or throw, promptly. */
  readonly signal: AbortSignal;
  /** Records a content event. Awaiting it slows an agent that writes faster than the server stores. */
  emit(type: string, payload: Record<string, unknown>): Promise<void>;
}

export interface TurnResult {
  /** Left out, the turn's cost stays unreported. */
  readonly usage?: UsageReport;
}

export interface Agent {
  /** Returning completes the turn, and throwing fails it. */
  runTurn(turn: AgentTurn): Promise<TurnResult | void>;
}
