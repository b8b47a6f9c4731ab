/**
 * What a worker asks of the server. Every call is safe to send again.
 * In the routes, LEASE is `/v1/worker/sessions/{session_id}/leases/{epoch}` and TURN is `LEASE/turns/{turn_id}`.
 */
import type { Question, Resolution, SessionEvent, SessionKind } from './wire.js';

export * from './worker-packs.js';

export interface LeaseRef {
  session_id: string;
  epoch: number;
}

export interface Checkpoint {
  revision: number;
  /** Of its `checkpoint.committed`. */
  seq: number;
  /** What the worker that ended the last turn sent as `checkpoint_state`. */
  state: string | null;
  /** And as `checkpoint_manifest`. */
  manifest: string | null;
}

/** The most that one blob holds, and so the largest output that is stored. */
export const MAX_BLOB_BYTES = 100 * 1024 * 1024;
export const MAX_MANIFEST_ENTRIES = 200_000;

/** One of a session's blobs. Those of kind `files` are pruned with their checkpoints; `events` stay. */
export interface BlobRef {
  kind: 'files' | 'events';
  sha256: string;
}

/**
 * A line of a manifest, which is an NDJSON blob of kind `files`. A path has forward slashes and starts with
 * `workspace` or `home`. The files below `workspace/out/` are the session's outputs.
 */
export type ManifestEntry =
  | { type: 'folder'; path: string; mode: number }
  | { type: 'link'; path: string; target: string }
  | {
      type: 'file';
      path: string;
      mode: number;
      bytes: number;
      /** The hashes of its parts, in order. An output has one, or none if it is too large. */
      blobs: string[];
    };

export interface Lease extends LeaseRef {
  profile_id: string;
  kind: SessionKind;
  /** A repository bootstrap opened it, and its first turn is the clone. */
  technical: boolean;
  /** The profile's model and the session's repository, as the session took them. */
  model: string | null;
  repository: { url: string; ref: string | null } | null;
  /** The session's W3C traceparent, under which a worker's spans belong. */
  trace_parent?: string | null;
  /** The lease runs out this long after its last heartbeat. */
  lease_seconds: number;
  /** What to restore. Null for a new session, and after `start_fresh`. */
  checkpoint: Checkpoint | null;
}

export interface ClaimRequest {
  worker_id: string;
  profiles: string[];
  /** The most sessions to take, up to 1,000. With 0, a full worker only learns that sessions are waiting. */
  max: number;
  /** Seconds to wait while there are none, up to 300. */
  wait: number;
}

export interface Claimed {
  items: Lease[];
  /** With `max: 0`, how many sessions wait for a worker, counted up to 1,000. Otherwise 0. */
  waiting: number;
}

export interface HeartbeatAnswer {
  lost: LeaseRef[];
}

/** What the holder of a lease should be doing. */
export interface Order {
  /**
   * - `run_turn`: start the turn, unless it is already running, and run it to its end.
   * - `stop_turn`: stop the turn and end it.
   * - `confirm_ready`: say so once the checkpoint is restored.
   * - `idle`: keep the session or release it.
   * - `release`: release it.
   * - `kill`: kill whatever runs and release, without ending the turn.
   */
  action: 'run_turn' | 'stop_turn' | 'confirm_ready' | 'idle' | 'release' | 'kill';
  turn_id: string | null;
  /** Sent back as `known`. It can change while the action and the turn stay the same. */
  tag: string;
}

export interface TurnStart {
  /** Null if the turn may not start after all, because it was cancelled or the session is no longer active. */
  message: string | null;
}

/** Where a write within a turn goes. Events, usage and requests share one count, from 1 within a lease. */
export interface Batch {
  turn_id: string;
  batch: number;
}

export interface AgentEvent {
  type: string;
  payload: Record<string, unknown>;
}

/** Tokens spent since the last report. */
export interface UsageReport {
  model: string;
  input_tokens: number;
  output_tokens: number;
  cached_tokens?: number;
  /** The agent's own figure, used instead of the model's price. Null is unknown, and is not priced. */
  cost_usd?: string | null;
}

export type NewRequest =
  | { kind: 'permission'; tool: string; input: Record<string, unknown>; tool_use_id?: string }
  | { kind: 'question'; questions: Question[]; tool_use_id?: string };

export interface RequestOpened {
  request_id: string;
}

export interface RequestState {
  /** Null while the request is open. */
  resolution: Resolution | null;
}

export interface TurnEnding {
  status: 'completed' | 'failed' | 'interrupted';
  /** At most 1,000 characters. */
  reason?: string;
  usage?: UsageReport;
  /** At most 64 KiB. The next worker gets it with its lease. */
  checkpoint_state?: string;
  /** The hash of a manifest. It and all that it names must have been uploaded, or be in the checkpoint before. */
  checkpoint_manifest?: string;
  /** Why the two above are those of the checkpoint before. The session then shows `CONTEXT_GAP`. */
  checkpoint_failure?: string;
}

export interface StartFailure {
  code: 'STARTUP_FAILED' | 'RESTORE_FAILED';
  /** At most 1,000 characters. */
  reason: string;
}

export interface Release {
  failure?: StartFailure;
  /** Why a running turn is left with an unknown outcome. At most 1,000 characters. */
  reason?: string;
}

/**
 * A call fails with an error that has a `code`, such as `LEASE_LOST`, and says whether it is `retryable`.
 * The routes of the calls that give nothing answer 204, and the others 200.
 */
export interface WorkerProtocol {
  /** `POST /v1/worker/claims` */
  claim(request: ClaimRequest, signal: AbortSignal): Promise<Claimed>;
  /** `POST /v1/worker/heartbeats` with `{ leases }`, up to 1,000 */
  heartbeat(leases: LeaseRef[]): Promise<HeartbeatAnswer>;
  /** `GET LEASE/order?known&wait` answers once the order's tag is not `known`, or after `wait` seconds. */
  nextOrder(lease: LeaseRef, poll: { known?: string; wait: number }, signal: AbortSignal): Promise<Order>;
  /** `POST LEASE/ready` */
  confirmReady(lease: LeaseRef): Promise<void>;
  /** `POST TURN/start` */
  startTurn(lease: LeaseRef, turnId: string): Promise<TurnStart>;
  /** `POST TURN/events?batch` with the array */
  appendEvents(lease: LeaseRef, batch: Batch, events: AgentEvent[]): Promise<void>;
  /** `POST TURN/usage?batch` */
  reportUsage(lease: LeaseRef, batch: Batch, usage: UsageReport): Promise<void>;
  /** `POST TURN/requests?batch`. The next numbered write must wait for its answer. */
  openRequest(lease: LeaseRef, batch: Batch, request: NewRequest): Promise<RequestOpened>;
  /** `GET LEASE/requests/{request_id}?wait` answers once the request is resolved, or after `wait` seconds. */
  awaitResolution(
    lease: LeaseRef,
    requestId: string,
    wait: number,
    signal: AbortSignal,
  ): Promise<RequestState>;
  /** `POST TURN/end` */
  endTurn(lease: LeaseRef, turnId: string, ending: TurnEnding): Promise<void>;
  /**
   * `PUT LEASE/blobs/{kind}/{sha256}`. Bytes that have another hash are `BLOB_MISMATCH`.
   * Small blobs that are put at the same moment, with one signal, share a `POST LEASE/blobs/{kind}`.
   */
  putBlob(
    lease: LeaseRef,
    blob: BlobRef,
    bytes: number,
    body: AsyncIterable<Uint8Array>,
    signal: AbortSignal,
  ): Promise<void>;
  /**
   * `GET LEASE/blobs/{kind}/{sha256}`. It can also fail while it is read.
   * Small blobs that are asked for at the same moment, with one signal, share a `POST LEASE/blobs/{kind}/reads`.
   */
  getBlob(lease: LeaseRef, blob: BlobRef, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>>;
  /** `GET LEASE/events?beforeSeq` gives the last events before that seq, up to 512 KiB, as NDJSON. */
  readHistory(lease: LeaseRef, beforeSeq: number): Promise<SessionEvent[]>;
  /** `POST LEASE/release` */
  release(lease: LeaseRef, release: Release): Promise<void>;
}
