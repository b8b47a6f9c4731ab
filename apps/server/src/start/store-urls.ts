import { fileURLToPath } from 'node:url';
import { parseS3Url } from '@turnlog/blobs';
import { wrongSetting } from './start-error.js';

export interface StoreUrls {
  /** Unset for the embedded log. */
  readonly logUrl: string | undefined;
  /** Unset for read models in the data folder. */
  readonly databaseUrl: string | undefined;
}

export const isPostgres = (url: string): boolean => /^postgres(?:ql)?:\/\//i.test(url);
const ESDB = /^esdb(?:\+discover)?:\/\//i;

const withLowerCaseScheme = (url: string | undefined): string | undefined =>
  url?.replace(/^[^:]*/, (scheme) => scheme.toLowerCase());

/** No message here repeats a URL, since it may hold a password. */
export function readLogUrl(name: string, setting: string | undefined): string | undefined {
  // KurrentDB shows its address under a scheme that the client does not know.
  const logUrl = withLowerCaseScheme(setting)?.replace(/^kurrentdb\b/, 'esdb');
  if (logUrl === undefined || isPostgres(logUrl) || ESDB.test(logUrl)) return logUrl;
  throw wrongSetting(name, 'must start with postgres:// or esdb://.');
}

export function readBlobUrl(name: string, setting: string | undefined): string | undefined {
  const blobUrl = withLowerCaseScheme(setting);
  if (blobUrl === undefined || isPostgres(blobUrl)) return blobUrl;
  if (!/^(?:s3|file):\/\//.test(blobUrl))
    throw wrongSetting(name, 'must start with s3://, file:// or postgres://.');
  try {
    if (blobUrl.startsWith('s3')) parseS3Url(blobUrl);
    else fileURLToPath(blobUrl);
    return blobUrl;
  } catch (error) {
    const cause = blobUrl.startsWith('s3') ? (error as Error).message : 'must be of the form file:///folder.';
    throw wrongSetting(name, cause);
  }
}

export function readDatabaseUrl(setting: string | undefined): string | undefined {
  const databaseUrl = withLowerCaseScheme(setting);
  if (databaseUrl === undefined || isPostgres(databaseUrl)) return databaseUrl;
  throw wrongSetting('TURNLOG_DATABASE_URL', 'must start with postgres://.');
}

export function readStoreUrls(
  logSetting: string | undefined,
  databaseSetting: string | undefined,
): StoreUrls {
  const logUrl = readLogUrl('TURNLOG_LOG_URL', logSetting);
  const databaseUrl = readDatabaseUrl(databaseSetting);
  if (databaseUrl !== undefined || logUrl === undefined) return { logUrl, databaseUrl };

  // Nodes that share a log must share their heartbeats too.
  if (isPostgres(logUrl)) return { logUrl, databaseUrl: logUrl };
  throw wrongSetting(
    'TURNLOG_DATABASE_URL',
    'must name a PostgreSQL database for all nodes to share, since the log is on EventStoreDB.',
  );
}
