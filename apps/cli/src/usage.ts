import { USAGE_GROUPINGS, USAGE_SCOPES } from '@turnlog/domain';
import type { SessionUsage, Turnlog, UsageGroup, UsageQuery, UsageSum } from '@turnlog/sdk';
import { type Command, Option } from 'commander';
import { notBlank } from './arguments.js';
import { type ClientFlags, jsonCommand, withClient } from './client-command.js';
import { printJson } from './output.js';
import { type Columns, printRows, printTable } from './table.js';

interface UsageFlags extends ClientFlags {
  since?: string;
  until?: string;
  scope?: UsageQuery['scope'];
  groupBy?: UsageQuery['group_by'];
  agent?: string;
}

const yesOrNo = (value: boolean): string => (value ? 'yes' : 'no');

export const SESSION_USAGE: Columns<SessionUsage> = {
  'COST ($)': ({ cost }) => cost.amount_usd,
  COMPLETE: ({ cost }) => yesOrNo(cost.complete),
  TOKENS: ({ token_count }) => token_count,
  'COST LIMIT ($)': ({ cost_limit_usd }) => cost_limit_usd,
  'TOKEN LIMIT': ({ token_limit }) => token_limit,
  EXCEEDED: ({ budget_exceeded }) => yesOrNo(budget_exceeded),
};

const SUM: Columns<UsageSum> = {
  SESSIONS: ({ session_count }) => session_count,
  'COST ($)': ({ cost_usd }) => cost_usd,
  COMPLETE: ({ cost_complete }) => yesOrNo(cost_complete),
  TOKENS: ({ token_count }) => token_count,
  'RUN (S)': ({ run_seconds }) => run_seconds,
};

const GROUP: Columns<UsageGroup> = { ID: ({ id }) => id, ...SUM, NAME: ({ name }) => name };

export const usageCommand = jsonCommand('usage')
  .description("sum the usage of the sessions created in a period, or show one session's")
  .argument('[session]', "one session's id", notBlank)
  .option(
    '--since <time>',
    'a date, or a time with an offset (default: the 1st of this month, UTC)',
    notBlank,
  )
  .option('--until <time>', 'up to, but not at, this date or time (default: now)', notBlank)
  .addOption(
    new Option('--scope <scope>', 'whose sessions (default: me, or agent with --agent)').choices(
      USAGE_SCOPES,
    ),
  )
  .addOption(new Option('--group-by <what>', 'add a row for each').choices(USAGE_GROUPINGS))
  .option('--agent <id>', "this agent's sessions", notBlank)
  .action((session: string | undefined, flags: UsageFlags, command: Command) => {
    if (session === undefined) return withClient(flags, (client) => printSummary(client, flags));
    if (flags.since ?? flags.until ?? flags.scope ?? flags.groupBy ?? flags.agent)
      command.error("error: one session's usage takes no period, scope, grouping or agent");
    return withClient(flags, async (client) =>
      printRows(SESSION_USAGE, [await client.sessions.usage(session)], flags),
    );
  });

async function printSummary(client: Turnlog, flags: UsageFlags): Promise<void> {
  const summary = await client.usage.summary({
    scope: flags.scope ?? (flags.agent ? 'agent' : 'me'),
    since: flags.since ?? `${new Date().toISOString().slice(0, 7)}-01`,
    until: flags.until,
    group_by: flags.groupBy,
    agent_id: flags.agent,
  });
  if (flags.json) return printJson(summary);
  if (!summary.groups) return printTable(SUM, [summary]);
  return printTable(GROUP, [...summary.groups, { ...summary, id: 'total', name: '' }]);
}
