import { type EventLog, readEvent, START } from '@turnlog/log';
import { ulid } from 'ulid';
import { FINGERPRINT } from '../generated/schema.js';
import type { Prisma, PrismaClient } from '../generated/sqlite/client.js';

export type Transaction = Prisma.TransactionClient;
export type Row = Record<string, string | number | bigint | boolean | null>;

/** One complete set of read models, built from one log by one version of the rules. */
export interface Generation {
  readonly name: string;
  readonly db: PrismaClient;
  /** Writes many rows in one statement, which costs a thirtieth of Prisma's upsert for each. */
  upsert(
    transaction: Transaction,
    table: Prisma.ModelName,
    key: readonly string[],
    rows: Row[],
  ): Promise<void>;
  close(): Promise<void>;
}

/** Where generations are kept. */
export interface GenerationStore {
  list(): Promise<string[]>;
  /** Makes the empty tables. */
  create(name: string): Promise<void>;
  open(name: string): Promise<Generation>;
  drop(name: string): Promise<void>;
}

/** The generation that fits this build and this log, or else a new, empty one. The others are dropped. */
export async function openGeneration(store: GenerationStore, log: EventLog): Promise<Generation> {
  let fitting: Generation | undefined;
  for (const name of await store.list()) {
    if (!fitting && name.startsWith(FINGERPRINT)) fitting = await openIfFitting(store, name, log);
    if (fitting?.name !== name) await store.drop(name);
  }
  if (fitting) return fitting;

  const name = `${FINGERPRINT}_${ulid().toLowerCase()}`;
  await store.create(name);
  const generation = await store.open(name);
  await generation.db.checkpoint.create({ data: { logId: log.id, position: START } });
  return generation;
}

async function openIfFitting(
  store: GenerationStore,
  name: string,
  log: EventLog,
): Promise<Generation | undefined> {
  // A generation that cannot be read is worth no more than a missing one.
  const generation = await store.open(name).catch(() => undefined);
  const checkpoint = await generation?.db.checkpoint
    .findUnique({ where: { logId: log.id } })
    .catch(() => null);
  if (checkpoint) {
    const { stream, seq, hash } = checkpoint;
    if (stream === null || (await readEvent(log, stream, seq!))?.hash === hash) return generation;
  }
  await generation?.close();
  return undefined;
}
