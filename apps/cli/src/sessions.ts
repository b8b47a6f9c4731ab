import { ADMISSION_STATES, SESSION_STATUSES } from '@turnlog/domain';
import type { AdmissionState, Session, SessionStatus, Turnlog } from '@turnlog/sdk';
import { Option } from 'commander';
import { notBlank, wholeNumber } from './arguments.js';
import { clientCommand, type ClientFlags, withClient } from './client-command.js';
import { safeLine } from './escape.js';
import { print, printJson, tell } from './output.js';

interface SessionsFlags extends ClientFlags {
  status?: SessionStatus;
  state?: AdmissionState;
  attention?: string;
  project?: string;
  profile?: string;
  search?: string;
  limit?: number;
  all?: boolean;
}

const TABLE_ROWS = 50;
const MAX_PAGE_SIZE = 1000;

/** Widths are fixed, so rows print as they arrive. The title is last because its width on screen is unknown. */
const COLUMNS: { heading: string; width: number; of: (session: Session) => string }[] = [
  { heading: 'ID', width: 26, of: ({ id }) => id },
  { heading: 'STATUS', width: 11, of: ({ status }) => status },
  { heading: 'STATE', width: 17, of: ({ admission_state }) => admission_state },
  { heading: 'ATTENTION', width: 17, of: ({ attention }) => attention?.code ?? '-' },
  { heading: 'EVENTS', width: 6, of: ({ next_seq }) => String(next_seq - 1) },
  { heading: 'UPDATED (UTC)', width: 16, of: ({ updated_at }) => updated_at.slice(0, 16).replace('T', ' ') },
  { heading: 'TITLE', width: 0, of: ({ title }) => title ?? '-' },
];

export const sessionsCommand = clientCommand('sessions')
  .description('list sessions, newest first')
  .addOption(new Option('--status <status>', 'only with this status').choices(SESSION_STATUSES))
  .addOption(new Option('--state <state>', 'only in this admission state').choices(ADMISSION_STATES))
  .option('--attention <code>', 'only with this attention code, such as WORKER_LOST', notBlank)
  .option('--project <id>', 'only in this project', notBlank)
  .option('--profile <id>', 'only with this profile', notBlank)
  .option('-q, --search <text>', 'only with this text in the title, in any letter case', notBlank)
  .option('-n, --limit <n>', `at most this many (default: ${TABLE_ROWS}, or all with --json)`, wholeNumber(1))
  .addOption(new Option('--all', 'every session').conflicts('limit'))
  .option('--json', 'print one session a line, as JSON')
  .action((flags: SessionsFlags) => withClient(flags, (client) => listSessions(client, flags)));

async function listSessions(client: Turnlog, flags: SessionsFlags): Promise<void> {
  const { json, limit = json || flags.all ? Infinity : TABLE_ROWS } = flags;
  const sessions = client.sessions.list(
    {
      status: flags.status,
      admission_state: flags.state,
      attention: flags.attention,
      project_id: flags.project,
      profile_id: flags.profile,
      q: flags.search,
    },
    // One more than is shown tells whether the list was cut.
    { pageSize: Math.min(limit + 1, MAX_PAGE_SIZE) },
  );

  let count = 0;
  for await (const session of sessions) {
    if (++count > limit) break;
    if (json) await printJson(session);
    else await print((count === 1 ? row(({ heading }) => heading) : '') + row(({ of }) => of(session)));
  }
  if (count === 0 && !json) tell('No sessions found.');
  if (count > limit && !flags.limit) tell(`These are the newest ${limit}. Use --all for the rest.`);
}

function row(cell: (column: (typeof COLUMNS)[number]) => string): string {
  return `${COLUMNS.map((column) => safeLine(cell(column)).padEnd(column.width)).join('  ')}\n`;
}
