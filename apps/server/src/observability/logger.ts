import { pino } from 'pino';
import { wrongSetting } from '../start/start-error.js';
import { recordOf } from './redaction.js';

const LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'];
const MAX_UNREAD_BYTES = 1024 * 1024;
const OUTAGE_LOG_MS = 5000;

/** The server's own log: JSON lines on stderr. An error goes in as `error`, which leaves out what it quotes. */
export const logger = pino(
  {
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
    serializers: { error: (error: unknown) => recordOf(error) },
  },
  {
    // Lines that nobody reads are dropped, so that they neither hold up the server nor fill its memory.
    write: (line) => void (process.stderr.writableLength < MAX_UNREAD_BYTES && process.stderr.write(line)),
  },
);

export function readLogLevel(env: NodeJS.ProcessEnv): string {
  const level = env.TURNLOG_LOG_LEVEL?.trim().toLowerCase() || 'info';
  if (LEVELS.includes(level)) return level;
  throw wrongSetting(
    'TURNLOG_LOG_LEVEL',
    `must be one of ${LEVELS.join(', ')}, not ${JSON.stringify(level)}.`,
  );
}

let outageLoggedAt = -Infinity;

/** An outage fails every request alike, so its cause is logged only now and then. */
export function logOutage(error: unknown, fields: object = {}): void {
  if (performance.now() - outageLoggedAt < OUTAGE_LOG_MS) return;
  outageLoggedAt = performance.now();
  logger.error({ ...fields, error }, 'A store is unavailable');
}
