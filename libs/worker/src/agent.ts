import type {
  Checkpoint,
  Lease,
  Question,
  Resolution,
  SessionEvent,
  SessionKind,
  UsageReport,
} from '@turnlog/sdk';

/** The blobs that a session's checkpoints are made of. Each call is repeated while the server is away. */
export interface SessionFiles {
  /** `open` gives the bytes anew for each try. Rejects with `BLOB_MISMATCH` if they have another hash. */
  put(sha256: string, bytes: number, open: () => AsyncIterable<Uint8Array>): Promise<void>;
  /** `consume` is called anew for each try. It must check the hash. */
  get<Result>(sha256: string, consume: (body: AsyncIterable<Uint8Array>) => Promise<Result>): Promise<Result>;
}

/** A blob as an event names it. */
export interface Attachment {
  readonly sha256: string;
  readonly bytes: number;
}

/** What `open` needs to go on elsewhere. */
export interface AgentCheckpoint {
  /** At most 64 KiB. */
  readonly state?: string;
  /** The hash of a manifest in the session's files. */
  readonly manifest?: string;
}

/** A session, for as long as this worker holds it. */
export interface AgentSession {
  readonly sessionId: string;
  readonly profileId: string;
  readonly kind: SessionKind;
  /** A repository bootstrap opened it, and queued the clone as its first turn if the catalog had the repository. */
  readonly technical: boolean;
  /** The profile's model and the session's repository, as the session took them from the catalog. */
  readonly model: Lease['model'];
  readonly repository: Lease['repository'];
  /** What to restore. Null for a new session, and after `start_fresh`. */
  readonly checkpoint: Checkpoint | null;
  readonly files: SessionFiles;
  /** The last events before a seq, up to 512 KiB of them, oldest first. */
  readHistory(beforeSeq: number): Promise<SessionEvent[]>;
  /** Aborts when the worker lets the session go or loses it. Whatever still runs for it must then be killed. */
  readonly signal: AbortSignal;
}

export interface PermissionAsked {
  readonly tool: string;
  readonly input: Record<string, unknown>;
  /** The `id` of the `tool_use` event that this is about. */
  readonly toolUseId?: string;
}

export interface QuestionsAsked {
  readonly questions: Question[];
  readonly toolUseId?: string;
}

/** One turn, as its agent sees it. Its writes are stored in the order of the calls, awaited or not. */
export interface AgentTurn {
  readonly sessionId: string;
  readonly turnId: string;
  readonly message: string;
  /** Aborts when the agent must stop. It should then return, or throw, promptly. */
  readonly signal: AbortSignal;
  /** Records a content event. Awaiting it slows an agent that writes faster than the server stores. */
  emit(type: string, payload: Record<string, unknown>): Promise<void>;
  /** Stores up to 100 MiB for an event to name. The text of a `tool_result` that is too large goes there by itself. */
  attach(content: Uint8Array): Attachment;
  /** Waits for `allow` or `deny`. Rejects when the signal aborts. */
  requestPermission(request: PermissionAsked): Promise<Resolution>;
  /** Waits for `answer`, or `deny` if none came in time. Rejects when the signal aborts. */
  ask(request: QuestionsAsked): Promise<Resolution>;
  /** Records the tokens spent since the last report. */
  reportUsage(usage: UsageReport): Promise<void>;
}

export interface TurnResult {
  /** What `reportUsage` has not been told. With neither, the turn's cost stays unreported. */
  readonly usage?: UsageReport;
}

type Awaitable<Value> = Value | Promise<Value>;

/** `State` is whatever the agent keeps for one session between turns. */
export interface Agent<State = unknown> {
  /** Starts or restores a session. Throwing gives it back, as `STARTUP_FAILED` or `RESTORE_FAILED`. */
  open?(session: AgentSession): Awaitable<State>;
  /** Returning completes the turn, and throwing fails it. */
  runTurn(turn: AgentTurn, state: State): Awaitable<TurnResult | void>;
  /** After every turn: what `open` needs to go on elsewhere. A string is the `state` alone. */
  checkpoint?(state: State, session: AgentSession): Awaitable<string | AgentCheckpoint>;
  /** Frees what `open` took. After a kill, `runTurn` may not have returned yet. */
  close?(state: State): Awaitable<void>;
}

/** Thrown by `runTurn` when nobody can say what the turn did, as after a crash. A person then decides. */
export class OutcomeUnknown extends Error {
  override readonly name = 'OutcomeUnknown';
}
