import { join } from 'node:path';
import { type EventLog, openEsdbLog, PostgresLog, SqliteLog } from '@turnlog/log';
import type { StoreSettings } from './settings.js';

export function openLog({ dataDir, logUrl }: StoreSettings): Promise<EventLog> {
  if (logUrl === undefined) return SqliteLog.open(join(dataDir, 'log.db'));
  if (logUrl.startsWith('esdb')) return openEsdbLog(logUrl);
  return PostgresLog.open(logUrl);
}
