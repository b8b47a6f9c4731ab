/** Commands for the server's host. They open the stores themselves, since no route serves credential hashes. */
import { resolve } from 'node:path';
import { describeLog, openExistingLog } from '../start/open-log.js';
import { type LogPlace, readLogPlace } from '../start/settings.js';
import { readLogUrl } from '../start/store-urls.js';
import { BackupFile } from './backup-file.js';
import { fill, type Filled, type Totals } from './fill.js';
import { LogCut, type Progress } from './source.js';
import { writeBackup } from './write-backup.js';

/** The names hold no password. */
interface Route {
  readonly from: string;
  readonly to: string;
}

/** A mistyped URL must not become a folder, with a password in its name. One letter and a colon is a drive. */
const MEANT_AS_URL = /^[a-z][\w+.-]+:|:\/\/|\bpassword=/i;

export function backUp(file: string, data: string | undefined, progress: Progress): Promise<Route & Totals> {
  return withCut(readLogPlace(data, process.env), async (cut) => {
    const totals = await progress('Backing up', (show) => writeBackup(file, cut, show));
    return { from: cut.name, to: file, ...totals };
  });
}

export async function restore(
  file: string,
  data: string | undefined,
  progress: Progress,
): Promise<Route & Filled> {
  keepFilesPrivate();
  const target = readLogPlace(data, process.env);
  return {
    from: file,
    to: describeLog(target),
    ...(await fill(target, await BackupFile.open(file), progress)),
  };
}

export function copyLog(
  to: string,
  data: string | undefined,
  progress: Progress,
): Promise<Route & Filled & { hasGrown: boolean }> {
  const target = MEANT_AS_URL.test(to.trim())
    ? { dataDir: '', logUrl: readLogUrl('--to', to.trim()) }
    : { dataDir: resolve(to), logUrl: undefined };
  return withCut(readLogPlace(data, process.env), async (cut) => {
    const filled = await fill(target, cut, progress);
    return { from: cut.name, to: describeLog(target), ...filled, hasGrown: await cut.hasGrown() };
  });
}

async function withCut<Result>(place: LogPlace, work: (cut: LogCut) => Promise<Result>): Promise<Result> {
  keepFilesPrivate();
  const log = await openExistingLog(place);
  try {
    return await work(await LogCut.of(log, describeLog(place)));
  } finally {
    await log.close();
  }
}

function keepFilesPrivate(): void {
  process.umask(0o077);
}
