import { readSession } from '@turnlog/audit';
import { runView } from '@turnlog/domain';
import { wholeNumber } from '../arguments.js';
import { printJson } from '../output.js';
import { fileCommand, sessionId } from './file-command.js';

export const stateCommand = fileCommand('state')
  .description('rebuild a session from an export, and print it as GET /v1/sessions/{id} does')
  .requiredOption('--session <id>', 'the session', sessionId)
  .option('--at-seq <n>', 'as it stood after this event (default: the last)', wholeNumber(1))
  .option('--json', 'no effect: the output is always JSON')
  .action(async (file: string, { session, atSeq }: { session: string; atSeq?: number }) =>
    printJson(runView(await readSession(file, session, { atSeq }))),
  );
