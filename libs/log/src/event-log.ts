import type { Chunk, Range } from './chunk.js';

/** A place in the order of all streams. Later means greater; the gaps mean nothing. */
export type Position = bigint;

/** Before every event. */
export const START: Position = -1n;

/** The most that one append may hold, as `storedBytes` counts it. The smallest store sets it for all. */
export const MAX_APPEND_BYTES = 1_000_000;

export interface LogPage {
  readonly chunks: readonly Chunk[];
  /** Where the next read goes on. It can be past the last chunk, if the store holds events of its own. */
  readonly position: Position;
  readonly isEnd: boolean;
}

/** A stream now reaches at least this far. */
export interface Growth {
  readonly stream: string;
  readonly lastSeq: number;
}

/** A log that was opened only to be read, which creates nothing and holds up no writer. */
export type ReadableLog = Pick<EventLog, 'id' | 'read' | 'readAll' | 'end' | 'close'>;

/**
 * Where events are kept. It asks no more than EventStoreDB gives: no dense positions, no transaction
 * across streams, no single process. Every method fails with `LogUnavailable` when the store does.
 */
export abstract class EventLog {
  /** Tells this log from any other, so that read models are never used with the wrong one. */
  abstract readonly id: string;

  /** Whether appends that are under way together are stored in the order of their calls. */
  readonly keepsCallOrder: boolean = false;

  /**
   * Stores the chunk, whole or not at all, if its stream ends just before `firstSeq`; else fails with
   * `SeqConflict`. Resolves once it is on disk. Sending a stored chunk again succeeds and stores nothing.
   */
  abstract append(chunk: Chunk): Promise<Position>;

  /** Consecutive events of a stream, or null if it has none in the range. */
  abstract read(stream: string, range: Range): Promise<Chunk | null>;

  /**
   * About `maxBytes` of what follows a position, in commit order. An append may span two pages.
   * With `through`, a position that the log has given out, the log is read as if it ended there.
   */
  abstract readAll(after: Position, maxBytes: number, through?: Position): Promise<LogPage>;

  /** The position of the last event, or a later one that `readAll` will reach. */
  abstract end(): Promise<Position>;

  /**
   * From when it resolves until the log is closed, tells of every append by another process: at least once,
   * maybe late, and maybe several as one. It outlasts an outage, and may tell of this process's appends too.
   */
  abstract watch(listener: (grown: readonly Growth[]) => void): Promise<void>;

  abstract close(): Promise<void>;
}
