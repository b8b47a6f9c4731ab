import { stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import type { Turnlog } from '@turnlog/sdk';
import { notBlank } from '../arguments.js';
import { clientCommand, type ClientFlags, withClient } from '../client-command.js';
import { escapeControls } from '../escape.js';
import { print, tell } from '../output.js';

interface ExportFlags extends ClientFlags {
  out: string;
  session?: string;
}

export const exportCommand = clientCommand('export')
  .description('save the log as it stands now, without credential hashes')
  .requiredOption('--out <file>', 'a new file, or - for stdout', notBlank)
  .option('--session <id>', 'this session alone', notBlank)
  .action((flags: ExportFlags) => withClient(flags, (client) => save(client, flags)));

async function save(client: Turnlog, { out, session }: ExportFlags): Promise<void> {
  const pieces = download(client, session);
  if (out !== '-') {
    const { writeNewFile } = await import('@turnlog/audit');
    await writeNewFile(out, (file) => pipeline(pieces, file));
    return tell(`Wrote ${out} (${(await stat(out)).size} bytes).`);
  }
  for await (const piece of pieces) await print(process.stdout.isTTY ? escapeControls(piece) : piece);
}

async function* download(client: Turnlog, sessionId?: string): AsyncGenerator<string> {
  let hasStarted = false;
  try {
    for await (const piece of client.audit.export({ sessionId })) {
      hasStarted = true;
      yield piece;
    }
  } catch (cause) {
    if (!hasStarted || (cause as { code?: string }).code !== 'CONNECTION_FAILED') throw cause;
    throw new Error('The export broke off before its manifest arrived. Run it again.', { cause });
  }
}
