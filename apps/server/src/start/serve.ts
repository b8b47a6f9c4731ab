import { setFlagsFromString } from 'node:v8';
import { Logger } from '@nestjs/common';
import { LogUnavailable, UnusableLog } from '@turnlog/log';
import { startTracing, type Tracing, WrongTracingSetting } from '@turnlog/tracing';
import { onStopSignal, SettingOutOfRange } from '@turnlog/worker';
import { logger, readLogLevel } from '../observability/logger.js';
import { nestLogger } from '../observability/nest-logger.js';
import { banner } from './banner.js';
import { type RunningServer, startServer } from './server.js';
import { readSettings, type ServeOptions } from './settings.js';
import { StartError } from './start-error.js';

/** Runs a server as this whole process: until a signal, and then to a clean stop. */
export async function serve(options: ServeOptions): Promise<void> {
  // On a large machine V8 lets the heap grow to four times what is live before it collects.
  setFlagsFromString('--heap-growing-percent=50');
  // The log holds every conversation, so no other user may read the files.
  process.umask(0o077);
  // Output may go to the disk that has just filled up, which must not take the server down.
  for (const output of [process.stdout, process.stderr]) output.on('error', () => {});
  Logger.overrideLogger(nestLogger);

  const { server, tracing } = await start(options);
  // Node would print the whole error, with whatever it quotes.
  process.on('uncaughtException', (error) => {
    logger.fatal({ error }, 'Crashed');
    process.exit(1);
  });
  const signalled = new Promise((resolve) => onStopSignal(resolve, () => process.exit(1)));
  console.log(banner(server));
  logger.info({ url: server.url, is_tracing: tracing !== null }, 'Started');
  logger.info({ signal: await signalled }, 'Stopping');
  console.log('Stopping. Running turns get their drain time; press Ctrl-C to stop at once.');
  await server.stop();
  await tracing?.stop();
  logger.info('Stopped');
  process.exit(0);
}

async function start(options: ServeOptions): Promise<{ server: RunningServer; tracing: Tracing | null }> {
  try {
    const settings = readSettings(options, process.env);
    logger.level = readLogLevel(process.env);
    const tracing = await startTracing('turnlog', (error) => logger.warn({ error }, 'Spans were lost'));
    return { server: await startServer(settings), tracing };
  } catch (cause) {
    const isWrongSetting = cause instanceof WrongTracingSetting || cause instanceof SettingOutOfRange;
    const error = isWrongSetting ? new StartError(cause.message, 2) : cause;
    const isExplained =
      error instanceof StartError || error instanceof UnusableLog || error instanceof LogUnavailable;
    console.error('turnlog:', isExplained ? error.message : error);
    process.exit(error instanceof StartError ? error.exitCode : 1);
  }
}
