import { join } from 'node:path';
import {
  DatabasePact,
  LocalHeartbeats,
  prepareSharedDatabase,
  SharedHeartbeats,
  type Stores,
} from '@turnlog/engine';
import { createPool, describeDatabase, type EventLog } from '@turnlog/log';
import { openPostgresGenerations, openSqliteGenerations, ReadModels } from '@turnlog/projections';
import { logger } from '../observability/logger.js';
import { blobPlaceOf, openBlobs } from './open-blobs.js';
import { openLog } from './open-log.js';
import type { Settings } from './settings.js';
import { blamingSetting, StartError } from './start-error.js';

export interface OpenStores extends Stores {
  close(): Promise<void>;
}

/** What stands beside the log: read models and heartbeats. */
type Companions = Omit<OpenStores, 'log' | 'blobs'>;

const OTHER_DATABASE =
  'is not the database that the other nodes of this log use. Give all nodes the same one.';

export async function openStores(settings: Settings, builtInWorkerId: string): Promise<OpenStores> {
  const log = await (settings.logUrl
    ? blamingSetting('TURNLOG_LOG_URL', () => openLog(settings))
    : openLog(settings));
  const local = new LocalHeartbeats(settings.leaseSeconds, builtInWorkerId);
  const { close, ...companions } = await (settings.databaseUrl
    ? blamingSetting('TURNLOG_DATABASE_URL', () => inPostgres(log, settings, local))
    : blamingSetting('The data folder', () => inDataFolder(log, settings, local)));
  const blobs = await openBlobs(blobPlaceOf(settings)!);
  return {
    log,
    blobs,
    ...companions,
    close: () => close().finally(() => Promise.all([log.close(), blobs.close()])),
  };
}

async function inDataFolder(
  log: EventLog,
  { dataDir }: Settings,
  heartbeats: LocalHeartbeats,
): Promise<Companions> {
  const readModels = await ReadModels.open(log, await openSqliteGenerations(join(dataDir, 'read-models')));
  return { readModels, heartbeats, close: () => readModels.close() };
}

async function inPostgres(log: EventLog, settings: Settings, local: LocalHeartbeats): Promise<Companions> {
  const url = settings.databaseUrl!;
  // Refuses a URL so malformed that the driver's own error could show a part of the password.
  describeDatabase(url);
  const pool = createPool(url, 'turnlog heartbeats', 3);
  const databaseId = await prepareSharedDatabase(pool);
  const pact = settings.logUrl ? new DatabasePact(log, databaseId) : undefined;
  if (pact && !(await pact.join(exitAsReplaced)))
    throw new StartError(`TURNLOG_DATABASE_URL ${OTHER_DATABASE}`);

  const readModels = await ReadModels.open(log, await openPostgresGenerations(url, pool));
  return {
    readModels,
    heartbeats: pact ? new SharedHeartbeats(settings.leaseSeconds, pool) : local,
    async close() {
      pact?.leave();
      await readModels.close();
      await pool.end();
    },
  };
}

/** At once, with no drain: every moment that this node runs on, it may expire a live worker's lease. */
function exitAsReplaced(): never {
  logger.fatal(`TURNLOG_DATABASE_URL ${OTHER_DATABASE}`);
  process.exit(1);
}
