import { join } from 'node:path';
import {
  describeDatabase,
  describeEsdbLog,
  type EventLog,
  openEsdbLog,
  openEsdbLogToRead,
  PostgresLog,
  type ReadableLog,
  SqliteLog,
} from '@turnlog/log';
import { lastMark, requireFinished } from '../transfer/marks.js';
import type { LogPlace } from './settings.js';
import { StartError } from './start-error.js';

const isEsdb = (url: string): boolean => url.startsWith('esdb');
const fileIn = (dataDir: string): string => join(dataDir, 'log.db');

/** Names a log for a message, without any password. */
export function describeLog({ dataDir, logUrl }: LogPlace): string {
  if (logUrl === undefined) return dataDir;
  return isEsdb(logUrl) ? describeEsdbLog(logUrl) : describeDatabase(logUrl);
}

/** Opens or creates a log, whatever it holds. */
export function openLogToFill({ dataDir, logUrl }: LogPlace): Promise<EventLog> {
  if (logUrl === undefined) return SqliteLog.open(fileIn(dataDir));
  return isEsdb(logUrl) ? openEsdbLog(logUrl) : PostgresLog.open(logUrl);
}

/** Opens or creates a log to be served. One that a restore or a copy has left unfinished is refused. */
export async function openLog(place: LogPlace): Promise<EventLog> {
  const log = await openLogToFill(place);
  try {
    requireFinished(await lastMark(log), describeLog(place));
    return log;
  } catch (error) {
    await log.close();
    throw error;
  }
}

/** Creates nothing. Undefined if the place holds no log. */
export function openLogToRead({ dataDir, logUrl }: LogPlace): Promise<ReadableLog | undefined> {
  if (logUrl === undefined) return SqliteLog.openToRead(fileIn(dataDir));
  return isEsdb(logUrl) ? openEsdbLogToRead(logUrl) : PostgresLog.openToRead(logUrl);
}

export async function openExistingLog(place: LogPlace): Promise<ReadableLog> {
  const log = await openLogToRead(place);
  if (log) return log;
  const advice = place.logUrl ? 'Check TURNLOG_LOG_URL.' : "Name the server's data folder with --data.";
  throw new StartError(`${describeLog(place)} holds no log. ${advice}`);
}
