import { Turnlog, TurnlogError } from '@turnlog/sdk';
import { Command } from 'commander';
import { notBlank } from './arguments.js';
import { type Connection, findConnection } from './connection.js';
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

/** A client command that prints what the server answered. */
export function jsonCommand(name: string): Command {
  return clientCommand(name).option('--json', 'print JSON, one object a line');
}

export async function withClient(
  { data }: ClientFlags,
  work: (client: Turnlog) => Promise<void>,
): Promise<void> {
  await callServer(findConnection(process.env, data), work);
}

/** Runs `work` with a client, and adds to a failure what the person can do about it. */
export async function callServer(
  { url, key, keySource }: Partial<Connection> & { url: string },
  work: (client: Turnlog) => Promise<void>,
): Promise<void> {
  try {
    // A person is waiting, so this gives up sooner than a service would.
    await work(new Turnlog({ url, key, maxRetries: 2, timeoutMs: 15_000 }));
  } catch (cause) {
    if (!(cause instanceof TurnlogError)) throw cause;
    if (cause.status === 401 && key)
      throw new Error(`The server at ${url} refused the key in ${keySource}.`, { cause });
    throw new Error(`${cause.message} ${adviceOn(cause)}`, { cause });
  }
}

function adviceOn({ code, message }: TurnlogError): string {
  if (code === 'CONNECTION_FAILED') return 'Start one with "turnlog serve", or set TURNLOG_URL.';
  if (code === 'FORBIDDEN' && message.includes('needs a login'))
    return 'Set TURNLOG_KEY to the token that "turnlog login EMAIL" prints.';
  return `(${code})`;
}
