import { unavailable } from '@turnlog/domain';
import type { Position } from '@turnlog/log';
import type { PrismaClient } from '../generated/sqlite/client.js';
import type { Changes, Row, Spelling } from './changes.js';

/** Stores all of the changes or none. */
export type Write = (changes: Changes) => Promise<void>;

/** The rows of a generation at one moment. Holding one delays no write. */
export interface Snapshot extends Spelling {
  select(sql: string): Promise<Row[]>;
}

/** One complete set of read models, built from one log by one version of the rules. */
export interface Generation {
  readonly name: string;
  readonly db: PrismaClient;
  /** Runs one batch while no other node projects. A node that dies holding the turn gives it up. */
  project<Result extends { position: Position }>(batch: (write: Write) => Promise<Result>): Promise<Result>;
  withSnapshot<Result>(read: (snapshot: Snapshot) => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}

/** Where generations are kept. */
export interface GenerationStore {
  /** How long another build's generation must have been unused before it may be dropped. */
  readonly unusedMs: number;
  /** Whether an error says that a generation is broken, and not just out of reach. */
  isDamage(error: unknown): boolean;
  /** Runs while no other node chooses, creates or drops a generation. */
  exclusively<Result>(work: () => Promise<Result>): Promise<Result>;
  list(): Promise<string[]>;
  /** Makes the empty tables. */
  create(name: string): Promise<void>;
  open(name: string): Promise<Generation>;
  /** Reads the one column that the generations of all builds have. */
  positionOf(name: string): Promise<Position>;
  isInUse(name: string): Promise<boolean>;
  /** Drops a generation unless a node has it open, and says whether it did. */
  drop(name: string): Promise<boolean>;
}

/** Turns whatever the driver throws into a 503. */
export function refusingOnFailure(client: PrismaClient): PrismaClient {
  const refuse = (cause: unknown): never => {
    throw unavailable('The database', cause);
  };
  return client.$extends({
    query: { $allOperations: ({ query, args }) => query(args).catch(refuse) },
  }) as PrismaClient;
}
