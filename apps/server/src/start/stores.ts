import { join } from 'node:path';
import { LocalHeartbeats, type Stores } from '@turnlog/engine';
import { SqliteLog } from '@turnlog/log';
import { ReadModels, SqliteGenerations } from '@turnlog/projections';
import type { Settings } from './settings.js';

export interface OpenStores extends Stores {
  close(): Promise<void>;
}

export async function openStores(
  { dataDir, leaseSeconds }: Settings,
  builtInWorkerId: string,
): Promise<OpenStores> {
  const log = await SqliteLog.open(join(dataDir, 'log.db'));
  const readModels = await ReadModels.open(log, new SqliteGenerations(join(dataDir, 'read-models')));
  return {
    log,
    readModels,
    heartbeats: new LocalHeartbeats(leaseSeconds, builtInWorkerId),
    async close() {
      await readModels.close();
      await log.close();
    },
  };
}
