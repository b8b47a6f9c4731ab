import type { Turnlog } from '@turnlog/sdk';
import { notBlank, wholeNumber } from './arguments.js';
import { clientCommand, type ClientFlags, withClient } from './client-command.js';
import { print, printJsonLines, tellOutage } from './output.js';
import { Transcript } from './transcript.js';

interface ReplayFlags extends ClientFlags {
  afterSeq?: number;
  follow?: boolean;
}

export const replayCommand = clientCommand('replay')
  .description("print a session's events")
  .argument('<id>', 'the session', notBlank)
  .option('--after-seq <n>', 'start after this event', wholeNumber(0))
  .option('-f, --follow', 'go on with new events until the session closes')
  .option('--json', 'print the stored lines, one event each')
  .action((id: string, flags: ReplayFlags) => withClient(flags, (client) => replay(client, id, flags)));

async function replay(client: Turnlog, id: string, { afterSeq, follow, json }: ReplayFlags): Promise<void> {
  const batches = client.sessions.events.lines(id, { afterSeq, follow, onOutage: tellOutage });
  if (json) {
    for await (const lines of batches) await printJsonLines(lines);
    return;
  }

  const transcript = new Transcript();
  try {
    for await (const lines of batches) {
      await print(lines.map((line) => transcript.add(line)).join('') + (follow ? transcript.flush() : ''));
    }
  } finally {
    await print(transcript.end());
  }
}
