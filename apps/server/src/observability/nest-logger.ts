import type { LoggerService } from '@nestjs/common';
import type { Level } from 'pino';
import { logger } from './logger.js';
import { redacted } from './redaction.js';

/** These tell of each module and route at every start. They go by class names, which the bundle decorates. */
const WIRING = /NestFactory|InstanceLoader|RoutesResolver|RouterExplorer|NestApplication/;

/** Nest passes the logger's name last. An error may come first, or after a message. */
const writing =
  (level: Level) =>
  (message: unknown, ...rest: unknown[]): void => {
    const context = typeof rest.at(-1) === 'string' ? (rest.pop() as string) : undefined;
    const lineLevel = level === 'info' && WIRING.test(context ?? '') ? 'trace' : level;
    if (!logger.isLevelEnabled(lineLevel)) return;
    const [text, error] = typeof message === 'string' ? [redacted(message), rest[0]] : ['Failed', message];
    logger[lineLevel]({ context, error }, text);
  };

/** Takes what Nest and the libraries write to Nest's `Logger` into the server's log. */
export const nestLogger: LoggerService = {
  fatal: writing('fatal'),
  error: writing('error'),
  warn: writing('warn'),
  log: writing('info'),
  debug: writing('debug'),
  verbose: writing('trace'),
};
