import { wrongSetting } from './start-error.js';

export interface StoreUrls {
  /** Unset for the embedded log. */
  readonly logUrl: string | undefined;
  /** Unset for read models in the data folder. */
  readonly databaseUrl: string | undefined;
}

const POSTGRES = /^postgres(?:ql)?:\/\//i;
const ESDB = /^esdb(?:\+discover)?:\/\//i;

const withLowerCaseScheme = (url: string | undefined): string | undefined =>
  url?.replace(/^[^:]*/, (scheme) => scheme.toLowerCase());

/** No message here repeats a URL, since it may hold a password. */
export function readLogUrl(name: string, setting: string | undefined): string | undefined {
  // KurrentDB shows its address under a scheme that the client does not know.
  const logUrl = withLowerCaseScheme(setting)?.replace(/^kurrentdb\b/, 'esdb');
  if (logUrl === undefined || POSTGRES.test(logUrl) || ESDB.test(logUrl)) return logUrl;
  throw wrongSetting(name, 'must start with postgres:// or esdb://.');
}

export function readStoreUrls(
  logSetting: string | undefined,
  databaseSetting: string | undefined,
): StoreUrls {
  const logUrl = readLogUrl('TURNLOG_LOG_URL', logSetting);
  const databaseUrl = withLowerCaseScheme(databaseSetting);

  if (databaseUrl !== undefined && !POSTGRES.test(databaseUrl)) {
    throw wrongSetting('TURNLOG_DATABASE_URL', 'must start with postgres://.');
  }
  if (databaseUrl !== undefined || logUrl === undefined) return { logUrl, databaseUrl };

  // Nodes that share a log must share their heartbeats too.
  if (POSTGRES.test(logUrl)) return { logUrl, databaseUrl: logUrl };
  throw wrongSetting(
    'TURNLOG_DATABASE_URL',
    'must name a PostgreSQL database for all nodes to share, since the log is on EventStoreDB.',
  );
}
