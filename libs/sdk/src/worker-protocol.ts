/** What a worker asks of the server. Every call is safe to send again. */

export interface LeaseRef {
  session_id: string;
  epoch: number;
}

export interface Lease extends LeaseRef {
  profile_id: string;
  /** The lease runs out this long after its last heartbeat. */
  lease_seconds: number;
}

export interface ClaimRequest {
  worker_id: string;
  profiles: string[];
  /** The most sessions to take. */
  max: number;
  /** Seconds to wait while there are none. */
  wait: number;
}

/** What the holder of a lease should be doing. */
export interface Order {
  action: 'run_turn' | 'idle' | 'release';
  turn_id: string | null;
}

export interface AgentEvent {
  type: string;
  payload: Record<string, unknown>;
}

export interface EventBatch {
  turn_id: string;
  /** Counts from 1 within a lease, so that a batch sent twice is stored once. */
  batch: number;
  events: AgentEvent[];
}

export interface UsageReport {
  model: string;
  input_tokens: number;
  output_tokens: number;
  cached_tokens: number;
}

export interface TurnEnding {
  turn_id: string;
  status: 'completed' | 'failed' | 'interrupted';
  reason: string | null;
  usage?: UsageReport;
}

/** A call fails with an error that has a `code`, such as `LEASE_LOST`, and says whether it is `retryable`. */
export interface WorkerProtocol {
  claim(request: ClaimRequest, signal: AbortSignal): Promise<Lease[]>;
  heartbeat(leases: LeaseRef[]): Promise<void>;
  /** Answers once the order differs from `known`, or after `wait` seconds. */
  nextOrder(lease: LeaseRef, request: { known?: Order; wait: number }, signal: AbortSignal): Promise<Order>;
  /** Gives the turn's message, or null if the turn was cancelled meanwhile. */
  startTurn(lease: LeaseRef, turnId: string): Promise<string | null>;
  appendEvents(lease: LeaseRef, batch: EventBatch): Promise<void>;
  endTurn(lease: LeaseRef, ending: TurnEnding): Promise<void>;
  release(lease: LeaseRef): Promise<void>;
}
