import type { InstallationUsage, SessionLimits } from '@turnlog/sdk';
import { Command, Option } from 'commander';
import { dollars, notBlank, wholeNumber } from './arguments.js';
import { type ClientFlags, jsonCommand, withClient } from './client-command.js';
import { printJson } from './output.js';
import { printRows, printTable } from './table.js';
import { SESSION_USAGE } from './usage.js';

// Commander turns a parser's null into an empty string, so a lifted limit stays a word until it is sent.
const NONE = 'none';
type Liftable<Value> = Value | typeof NONE;

const orNone =
  <Value>(parse: (text: string) => Value) =>
  (text: string): Liftable<Value> =>
    text === NONE ? NONE : parse(text);
const lifted = <Value>(value?: Liftable<Value>): Value | null | undefined => (value === NONE ? null : value);

interface BudgetFlags extends ClientFlags {
  cost?: Liftable<string>;
  tokens?: Liftable<number>;
}

interface LimitFlags extends BudgetFlags {
  queue?: number;
  turnSeconds?: number;
  transcriptBytes?: number;
  storageBytes?: Liftable<number>;
}

function withBudgetOptions(command: Command): Command {
  return command
    .option('--cost <usd>', 'the most that a session may cost, or none', orNone(dollars))
    .option('--tokens <n>', 'the most tokens that a session may use, or none', orNone(wholeNumber(0)));
}

function requireSome(limits: object, command: Command): void {
  if (Object.values(limits).every((value) => value === undefined))
    command.error('error: name a limit to set');
}

function printLimits(
  body: { limits: SessionLimits; usage?: InstallationUsage },
  { json }: ClientFlags,
): Promise<void> {
  if (json) return printJson(body);
  const used = body.usage && { storage_used_bytes: body.usage.storage.used_bytes };
  return printTable(
    { NAME: ([name]) => name, VALUE: ([, value]) => value ?? NONE },
    Object.entries({ ...body.limits, ...used }),
  );
}

const show = jsonCommand('show')
  .description("show the limits; needs a login, and for the installation's an owner's")
  .addOption(
    new Option('--scope <scope>', 'all limits, or those of your sessions')
      .choices(['installation', 'me'])
      .default('installation'),
  )
  .action((flags: ClientFlags & { scope: string }) =>
    withClient(flags, async ({ limits }) =>
      printLimits(await (flags.scope === 'me' ? limits.get({ scope: 'me' }) : limits.get()), flags),
    ),
  );

const set = withBudgetOptions(jsonCommand('set'))
  .description('set some limits; open sessions keep the ones that they took')
  .option('--queue <n>', 'the most messages that may wait in a session', wholeNumber(1))
  .option('--turn-seconds <n>', 'how long a turn may run', wholeNumber(1))
  .option('--transcript-bytes <n>', "the most bytes of a session's messages and content", wholeNumber(1))
  .option('--storage-bytes <n>', 'the most bytes of all messages, or none', orNone(wholeNumber(0)))
  .action((flags: LimitFlags, command: Command) => {
    const limits = {
      session_cost_limit_usd: lifted(flags.cost),
      session_token_limit: lifted(flags.tokens),
      queued_input_limit_per_session: flags.queue,
      max_turn_seconds: flags.turnSeconds,
      transcript_limit_bytes: flags.transcriptBytes,
      storage_limit_bytes: lifted(flags.storageBytes),
    };
    requireSome(limits, command);
    return withClient(flags, async (client) => printLimits(await client.limits.set(limits), flags));
  });

export const limitsCommand = new Command('limits')
  .description("show and set the installation's limits")
  .addCommand(show, { isDefault: true })
  .addCommand(set);

export const budgetCommand = withBudgetOptions(jsonCommand('budget'))
  .description("change one session's cost or token limit")
  .argument('<session>', "the session's id", notBlank)
  .action((session: string, flags: BudgetFlags, command: Command) => {
    const budget = { cost_limit_usd: lifted(flags.cost), token_limit: lifted(flags.tokens) };
    requireSome(budget, command);
    return withClient(flags, async (client) =>
      printRows(SESSION_USAGE, [await client.sessions.setBudget(session, budget)], flags),
    );
  });
