import { join } from 'node:path';
import { type EventLog, PostgresLog, SqliteLog } from '@turnlog/log';
import type { Settings } from './settings.js';

export function openLog({ dataDir, logUrl }: Settings): Promise<EventLog> {
  if (logUrl === undefined) return SqliteLog.open(join(dataDir, 'log.db'));
  return PostgresLog.open(logUrl);
}
