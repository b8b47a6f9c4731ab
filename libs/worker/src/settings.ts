import { hostname } from 'node:os';
import type { Agent } from './agent.js';
import { DAY_SECONDS, readDrainSeconds, wholeNumber } from './number-settings.js';
import type { WorkerOptions } from './worker.js';

export interface RunWorkerOptions<State = unknown> extends Partial<Omit<WorkerOptions, 'protocol'>> {
  readonly agent: Agent<State>;
  /** Default: `TURNLOG_URL`, else `http://127.0.0.1:3000`. */
  readonly url?: string;
  /** A key with scope `worker`. Default: `TURNLOG_KEY`. */
  readonly key?: string;
  /** Aborting it drains the worker. Without one, SIGTERM and SIGINT do. */
  readonly signal?: AbortSignal;
  /** Told once the server has accepted the key. No session is claimed until a promise that it gives has resolved. */
  onConnected?(): unknown;
}

type Settings = Omit<WorkerOptions, 'protocol'> & { readonly url: string; readonly key: string };

export const DEFAULT_PROFILE = 'fake';
export const DEFAULT_MAX_SESSIONS = 64;
/** As many as one claim and one heartbeat can name. */
export const MAX_SESSIONS = 1000;

/** The options, then the environment, then the defaults. */
export function readSettings(options: RunWorkerOptions, env: NodeJS.ProcessEnv): Settings {
  const setting = (name: string): string | undefined => env[name]?.trim() || undefined;
  const seconds = (
    name: 'drainSeconds' | 'idleSeconds' | 'openSeconds' | 'stopGraceSeconds',
  ): number | undefined =>
    options[name] === undefined ? undefined : wholeNumber(name, options[name], 0, DAY_SECONDS);

  if (typeof options.agent?.runTurn !== 'function') throw new TypeError('agent.runTurn must be a function.');
  const key = options.key ?? setting('TURNLOG_KEY');
  if (!key) throw new TypeError('A worker needs a key. Set TURNLOG_KEY, or pass the option "key".');
  return {
    agent: options.agent,
    url: options.url ?? setting('TURNLOG_URL') ?? 'http://127.0.0.1:3000',
    key,
    workerId: options.workerId ?? `${hostname()}-${process.pid}`,
    profiles: options.profiles ?? [DEFAULT_PROFILE],
    maxSessions: wholeNumber('maxSessions', options.maxSessions ?? DEFAULT_MAX_SESSIONS, 1, MAX_SESSIONS),
    drainSeconds: seconds('drainSeconds') ?? readDrainSeconds(env),
    idleSeconds: seconds('idleSeconds'),
    openSeconds: seconds('openSeconds'),
    stopGraceSeconds: seconds('stopGraceSeconds'),
    onError: options.onError ?? console.error,
    onOutage: options.onOutage ?? (({ message }) => console.error('%s Reconnecting…', message)),
  };
}
