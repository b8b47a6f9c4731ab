import type { Profile } from '@turnlog/sdk';
import { Command } from 'commander';
import { notBlank, repeated, wholeNumber } from './arguments.js';
import { type ClientFlags, jsonCommand, withClient } from './client-command.js';
import { type Columns, printRows } from './table.js';

interface SetFlags extends ClientFlags {
  base?: string;
  model?: string;
  autoAllow?: string[];
  requestTimeout?: number;
  idleTimeout?: number;
}

const COLUMNS: Columns<Profile> = {
  ID: ({ id }) => id,
  DEFAULT: (profile) => (profile.default ? 'yes' : null),
  BLOCKED: ({ blocked }) => (blocked ? 'yes' : null),
  BASE: ({ base_id }) => base_id,
  MODEL: ({ model }) => model,
  'REQUEST (S)': ({ request_timeout_seconds }) => request_timeout_seconds,
  'IDLE (S)': ({ idle_timeout_seconds }) => idle_timeout_seconds,
  'AUTO-ALLOW': ({ auto_allow_tools }) => auto_allow_tools?.join(','),
};

const list = jsonCommand('list')
  .description('list profiles')
  .action((flags: ClientFlags) =>
    withClient(flags, (client) => printRows(COLUMNS, client.profiles.list(), flags)),
  );

const set = jsonCommand('set')
  .description('create a profile, or replace all of its settings')
  .argument('<id>', 'the profile', notBlank)
  .option('--base <id>', 'the profile from which every setting left out comes', notBlank)
  .option('--model <model>', 'the model that workers are given', notBlank)
  .option('--auto-allow <tool>', 'grant permissions for this tool at once; can be repeated', repeated)
  .option('--request-timeout <seconds>', 'how long a request waits for an answer', wholeNumber(1))
  .option('--idle-timeout <seconds>', 'close a session that is idle for this long', wholeNumber(1))
  .action((id: string, flags: SetFlags) =>
    withClient(flags, async (client) => {
      const profile = await client.profiles.set(id, {
        base_id: flags.base,
        model: flags.model,
        auto_allow_tools: flags.autoAllow,
        request_timeout_seconds: flags.requestTimeout,
        idle_timeout_seconds: flags.idleTimeout,
      });
      await printRows(COLUMNS, [profile], flags);
    }),
  );

function mark(name: string, call: 'block' | 'unblock' | 'makeDefault', description: string): Command {
  return jsonCommand(name)
    .description(description)
    .argument('<id>', 'the profile', notBlank)
    .action((id: string, flags: ClientFlags) =>
      withClient(flags, async (client) => printRows(COLUMNS, [await client.profiles[call](id)], flags)),
    );
}

export const profilesCommand = new Command('profiles')
  .description('list, set and block profiles')
  .addCommand(list, { isDefault: true })
  .addCommand(set)
  .addCommand(mark('block', 'block', 'stop messages and new turns on a profile, and on all based on it'))
  .addCommand(mark('unblock', 'unblock', 'lift a block'))
  .addCommand(mark('default', 'makeDefault', 'make it the profile of sessions that name none'));
