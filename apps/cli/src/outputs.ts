import { pipeline } from 'node:stream/promises';
import type { Output, Turnlog } from '@turnlog/sdk';
import type { Command } from 'commander';
import { notBlank } from './arguments.js';
import { type ClientFlags, jsonCommand, withClient } from './client-command.js';
import { safeText } from './escape.js';
import { print, tell } from './output.js';
import { type Columns, printRows } from './table.js';

interface OutputsFlags extends ClientFlags {
  out?: string;
}

const COLUMNS: Columns<Output> = {
  BYTES: ({ bytes }) => bytes,
  STORED: ({ omitted }) => (omitted ? 'too large' : 'yes'),
  PATH: ({ path }) => path,
};

export const outputsCommand = jsonCommand('outputs')
  .description("list the files that a session's agent left in out/, or download one")
  .argument('<session>', 'the session', notBlank)
  .argument('[path]', 'a file below out/, to print or save', notBlank)
  .option('--out <file>', 'a new file to save it in', notBlank)
  .action((id: string, path: string | undefined, flags: OutputsFlags, command: Command) => {
    if (path === undefined && flags.out) command.error('error: --out needs the path of an output');
    return withClient(flags, (client) =>
      path === undefined
        ? printRows(COLUMNS, client.sessions.outputs.list(id), flags)
        : download(client, id, path, flags),
    );
  });

async function download(client: Turnlog, id: string, path: string, { out }: OutputsFlags): Promise<void> {
  const pieces = client.sessions.outputs.download(id, path);
  if (out !== undefined && out !== '-') {
    const { writeNewFile } = await import('@turnlog/audit');
    await writeNewFile(out, (file) => pipeline(pieces, file));
    return tell(`Wrote ${out}.`);
  }
  // A pipe gets the very bytes, and a terminal nothing that it would obey.
  const decoder = new TextDecoder();
  for await (const piece of pieces)
    await print(process.stdout.isTTY ? safeText(decoder.decode(piece, { stream: true })) : piece);
}
