import type { CallOptions, Transport } from './transport.js';

export interface WorkerStatus {
  worker_id: string;
  /** Its key, as an event's `by` names it. */
  by: string;
  profiles: string[];
  /** Null if it holds sessions, but has not lately asked the answering node for more. */
  last_claim_at: string | null;
  session_count: number;
  running_turn_count: number;
}

export interface WorkersStatus {
  items: WorkerStatus[];
  /** The sessions that wait for a worker. */
  waiting: { profile_id: string; session_count: number }[];
}

export class Workers {
  constructor(private readonly transport: Transport) {}

  status({ signal }: CallOptions = {}): Promise<WorkersStatus> {
    return this.transport.json({ path: '/v1/workers', signal });
  }
}
