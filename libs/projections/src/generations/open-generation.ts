import { hash as digest } from 'node:crypto';
import { Logger } from '@nestjs/common';
import { type EventLog, readEvent, START } from '@turnlog/log';
import { ulid } from 'ulid';
import { FINGERPRINT } from '../generated/schema.js';
import type { Generation, GenerationStore } from './generation.js';

/**
 * The generation that fits this build and this log, or else a new, empty one. Others are dropped,
 * except those that nodes of another build still use. A name is `<log>_<fingerprint>_<ULID>`.
 */
export function openGeneration(store: GenerationStore, log: EventLog): Promise<Generation> {
  const ofThisLog = `${digest('sha256', log.id).slice(0, 12)}_`;
  const ofThisBuild = `${ofThisLog}${FINGERPRINT}_`;

  return store.exclusively(async () => {
    const names = await store.list();
    for (const name of names.filter((each) => !each.startsWith(ofThisLog))) await dropForeign(store, name);

    let fitting: Generation | undefined;
    for (const name of names.filter((each) => each.startsWith(ofThisLog))) {
      if (!fitting && name.startsWith(ofThisBuild)) fitting = await openIfFitting(store, name, log);
      if (fitting?.name !== name) await store.drop(name);
    }
    if (fitting) return fitting;

    const name = ofThisBuild + ulid().toLowerCase();
    await store.create(name);
    const generation = await store.open(name);
    await generation.db.checkpoint.create({ data: { logId: log.id, position: START, inputBytes: 0 } });
    return generation;
  });
}

async function dropForeign(store: GenerationStore, name: string): Promise<void> {
  if (!(await store.drop(name))) {
    throw new Error('It holds read models of another event log, and running nodes use them.');
  }
  new Logger('Projector').warn(
    'The read models were built from another event log. They are dropped and built anew.',
  );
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
