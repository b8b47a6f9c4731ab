import { Turnlog, TurnlogError } from '@turnlog/sdk';
import { Command } from 'commander';
import { notBlank } from './arguments.js';
import { findConnection } from './connection.js';
import { exitWhenStdoutFails } from './output.js';

export interface ClientFlags {
  data?: string;
  json?: boolean;
}

/** A command that calls a server. */
export function clientCommand(name: string): Command {
  return new Command(name)
    .option(
      '--data <dir>',
      'where to find the local server and its key (default: $TURNLOG_DATA, else .turnlog)',
      notBlank,
    )
    .addHelpText('after', '\nTURNLOG_URL and TURNLOG_KEY take precedence over the data folder.')
    .hook('preAction', exitWhenStdoutFails);
}

/** Runs `work` with a client, and adds to a failure what the person can do about it. */
export async function withClient(
  { data }: ClientFlags,
  work: (client: Turnlog) => Promise<void>,
): Promise<void> {
  const { url, key, keySource } = findConnection(process.env, data);
  try {
    // A person is waiting, so this gives up sooner than a service would.
    await work(new Turnlog({ url, key, maxRetries: 2, timeoutMs: 15_000 }));
  } catch (cause) {
    if (!(cause instanceof TurnlogError)) throw cause;
    if (cause.status === 401)
      throw new Error(`The server at ${url} refused the key in ${keySource}.`, { cause });
    const hint =
      cause.code === 'CONNECTION_FAILED'
        ? 'Start one with "turnlog serve", or set TURNLOG_URL.'
        : `(${cause.code})`;
    throw new Error(`${cause.message} ${hint}`, { cause });
  }
}
