import { accessSync, constants, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import type { LogPlace } from './settings.js';
import { StartError } from './start-error.js';

/**
 * Creates the folder and, if it holds the log, keeps other servers out until the returned function is called.
 * SQLite's lock is the operating system's, so a killed server leaves no stale one.
 */
export function lockDataFolder(
  { dataDir, logUrl }: LogPlace,
  whenInUse = `Another Turnlog server is already using ${dataDir}. Stop it, or pick another folder with --data.`,
): () => void {
  try {
    mkdirSync(dataDir, { recursive: true });
    if (logUrl !== undefined) return () => {};
    // SQLite would give only a number as the cause.
    accessSync(dataDir, constants.W_OK);
    const lock = new Database(join(dataDir, 'server.lock'));
    lock.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
    return () => lock.close();
  } catch (error) {
    if ((error as { code?: string }).code === 'SQLITE_BUSY') {
      throw new StartError(whenInUse);
    }
    throw new StartError(`The data folder ${dataDir} cannot be used: ${(error as Error).message}`);
  }
}
