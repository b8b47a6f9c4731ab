import { Command } from 'commander';
import { notBlank } from './arguments.js';

export const serveCommand = new Command('serve')
  .description('run the server, with a built-in worker for profile "fake"')
  .option('--data <dir>', 'the data folder (default: $TURNLOG_DATA, else .turnlog)', notBlank)
  .option('--host <host>', 'the address to listen on', '127.0.0.1')
  .option('--port <port>', 'the port to listen on; 0 picks a free one', '3000')
  .option('--no-worker', 'run no built-in worker')
  .action(async (options) => {
    // Loaded here so that the client commands start without Nest.
    const { serve } = await import('@turnlog/server');
    await serve(options);
  });
