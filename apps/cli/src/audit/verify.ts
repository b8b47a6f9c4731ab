import { type Extension, Finding, type Manifest, verifyExport, verifyExtension } from '@turnlog/audit';
import type { Command } from 'commander';
import { notBlank } from '../arguments.js';
import { safeLine } from '../escape.js';
import { print, printJson } from '../output.js';
import { fileCommand, sessionId } from './file-command.js';

interface VerifyFlags {
  against?: string;
  session?: string;
  json?: boolean;
}

type Verified = Pick<Extension, 'manifest'> & Partial<Extension>;

export const verifyCommand = fileCommand('verify')
  .description('check that no event of an export was edited, removed, reordered or inserted')
  .option(
    '--against <earlier>',
    'also prove that it only extends this earlier export, or its manifest',
    notBlank,
  )
  .option('--session <id>', 'with --against: compare this session alone', sessionId)
  .option('--json', 'print the outcome as JSON')
  .action(async (file: string, flags: VerifyFlags, command: Command) => {
    const { against, session, json } = flags;
    if (session && !against) command.error('error: --session needs --against');
    try {
      const verified = against
        ? await verifyExtension(file, against, session)
        : { manifest: await verifyExport(file) };
      await (json ? printJson(successJson(file, verified, flags)) : print(inWords(file, verified, flags)));
    } catch (error) {
      if (!json || !(error instanceof Finding)) throw error;
      process.exitCode = 1;
      await printJson(findingJson(error));
    }
  });

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

function inWords(
  file: string,
  { manifest, earlier, compared }: Verified,
  { against, session }: VerifyFlags,
): string {
  const { eventCount, streams, logId, exportedAt } = manifest;
  const scope =
    manifest.sessionId === null ? counted(streams.length, 'stream') : `session ${manifest.sessionId}`;
  const lines = [
    `${file} verifies: ${counted(eventCount, 'event')} in ${scope}, exported ${exportedAt} from log ${logId}.`,
  ];
  if (earlier && compared) {
    const what = session ? `session ${session}` : counted(compared.length, 'stream');
    lines.push(`It only extends ${against}, exported ${earlier.exportedAt}: ${what} compared.`);
  }
  return lines.map((line) => `${safeLine(line)}\n`).join('');
}

function factsOf(file: string, { logId, exportedAt, sessionId, eventCount, streams }: Manifest): object {
  return {
    file,
    log_id: logId,
    exported_at: exportedAt,
    session_id: sessionId,
    event_count: eventCount,
    stream_count: streams.length,
  };
}

function successJson(
  file: string,
  { manifest, earlier, compared }: Verified,
  { against }: VerifyFlags,
): object {
  return {
    ok: true,
    ...factsOf(file, manifest),
    against: earlier ? { ...factsOf(against!, earlier), compared_stream_count: compared!.length } : null,
  };
}

function findingJson({ file, kind, message, place: { sessionId, seq, line } }: Finding): object {
  return {
    ok: false,
    file,
    kind,
    session_id: sessionId ?? null,
    seq: seq ?? null,
    line: line ?? null,
    message,
  };
}
