import { resolve } from 'node:path';
import { getHeapStatistics } from 'node:v8';
import { DAY_SECONDS, readDrainSeconds, wholeNumber } from '@turnlog/worker';
import { wrongSetting } from './start-error.js';
import { readBlobUrl, readDatabaseUrl, readLogUrl, readStoreUrls, type StoreUrls } from './store-urls.js';

/** The options of `turnlog serve`. */
export interface ServeOptions {
  readonly data?: string;
  readonly host: string;
  readonly port: string;
  readonly worker: boolean;
}

export interface StoreSettings extends StoreUrls {
  readonly dataDir: string;
  /** Unset for blobs beside the log. */
  readonly blobUrl: string | undefined;
}

/** Where a log is: at the URL, or else in the folder. */
export type LogPlace = Pick<StoreSettings, 'dataDir' | 'logUrl'>;

export interface Settings extends StoreSettings {
  readonly host: string;
  readonly port: number;
  readonly hasWorker: boolean;
  readonly leaseSeconds: number;
  readonly drainSeconds: number;
  readonly maxConnections: number;
  readonly maxInFlightMebibytes: number;
  readonly corsOrigins: string[];
  readonly ownerKey: string | undefined;
  readonly ownerPassword: string | undefined;
}

const MAX_LIMIT = 1_000_000;
const MIN_IN_FLIGHT_MEBIBYTES = 32;

/** Node sizes the heap by the machine or the container, unless `--max-old-space-size` does. */
function defaultInFlightMebibytes(): number {
  const quarterOfHeap = Math.floor(getHeapStatistics().heap_size_limit / 2 ** 20 / 4);
  return Math.max(MIN_IN_FLIGHT_MEBIBYTES, Math.min(512, quarterOfHeap));
}

function origin(text: string): string {
  const parsed = URL.canParse(text) ? new URL(text).origin : 'null';
  if (parsed !== 'null') return parsed;
  throw wrongSetting(
    'TURNLOG_CORS_ORIGINS',
    `must list origins such as https://app.example.com, not ${JSON.stringify(text)}.`,
  );
}

/** A blank value is an unset one, and an env file saved on Windows leaves a carriage return. */
const settingIn = (env: NodeJS.ProcessEnv, name: string): string | undefined =>
  env[name]?.trim() || undefined;

/** The stores as they are named. Only a server needs all of them. */
export function readNamedStores(dataOption: string | undefined, env: NodeJS.ProcessEnv): StoreSettings {
  return {
    databaseUrl: readDatabaseUrl(settingIn(env, 'TURNLOG_DATABASE_URL')),
    blobUrl: readBlobUrl('TURNLOG_BLOB_URL', settingIn(env, 'TURNLOG_BLOB_URL')),
    logUrl: readLogUrl('TURNLOG_LOG_URL', settingIn(env, 'TURNLOG_LOG_URL')),
    dataDir: resolve(dataOption ?? settingIn(env, 'TURNLOG_DATA') ?? '.turnlog'),
  };
}

export function readStoreSettings(dataOption: string | undefined, env: NodeJS.ProcessEnv): StoreSettings {
  const named = readNamedStores(dataOption, env);
  return { ...named, ...readStoreUrls(named.logUrl, named.databaseUrl) };
}

export function readSettings(options: ServeOptions, env: NodeJS.ProcessEnv): Settings {
  const setting = (name: string): string | undefined => settingIn(env, name);
  const number = (name: string, fallback: number, min: number, max: number): number =>
    wholeNumber(name, setting(name) ?? String(fallback), min, max);

  const ownerKey = setting('TURNLOG_OWNER_KEY');
  if (ownerKey && !/^[!-~]+$/.test(ownerKey)) {
    throw wrongSetting(
      'TURNLOG_OWNER_KEY',
      'must be printable ASCII with no spaces, since it is sent in a header.',
    );
  }
  // Node takes an empty host to mean every interface.
  if (!options.host.trim()) throw wrongSetting('--host', 'must not be empty.');

  return {
    ...readStoreSettings(options.data, env),
    host: options.host.trim(),
    port: wholeNumber('--port', options.port, 0, 65_535),
    hasWorker: options.worker,
    leaseSeconds: number('TURNLOG_LEASE_SECONDS', 30, 1, DAY_SECONDS),
    drainSeconds: readDrainSeconds(env),
    maxConnections: number('TURNLOG_MAX_CONNECTIONS', 20_000, 16, MAX_LIMIT),
    maxInFlightMebibytes: number(
      'TURNLOG_MAX_IN_FLIGHT_MB',
      defaultInFlightMebibytes(),
      MIN_IN_FLIGHT_MEBIBYTES,
      MAX_LIMIT,
    ),
    corsOrigins: (setting('TURNLOG_CORS_ORIGINS')?.split(/[\s,]+/) ?? []).filter(Boolean).map(origin),
    ownerKey,
    ownerPassword: setting('TURNLOG_OWNER_PASSWORD'),
  };
}
