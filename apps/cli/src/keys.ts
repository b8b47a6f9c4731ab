import { SCOPES } from '@turnlog/domain';
import type { ApiKey, Scope } from '@turnlog/sdk';
import { Command } from 'commander';
import { notBlank, repeated } from './arguments.js';
import { clientCommand, type ClientFlags, jsonCommand, withClient } from './client-command.js';
import { safeLine } from './escape.js';
import { print, printJson, tell } from './output.js';
import { type Columns, printRows } from './table.js';

interface CreateFlags extends ClientFlags {
  scope: Scope[];
  service?: boolean;
  profile?: string[];
}

const COLUMNS: Columns<ApiKey> = {
  ID: ({ id }) => id,
  KIND: ({ kind }) => kind,
  USER: ({ user_id }) => user_id,
  SCOPES: ({ scopes }) => (scopes.length === SCOPES.length ? 'all' : scopes.join(',')),
  PROFILES: ({ profile_ids }) => profile_ids?.join(','),
  NAME: ({ name }) => name,
};

const list = jsonCommand('list')
  .description('list the keys that work')
  .action((flags: ClientFlags) =>
    withClient(flags, (client) => printRows(COLUMNS, client.apiKeys.list(), flags)),
  );

const create = jsonCommand('create')
  .description('issue a key, and print it this once')
  .argument('<name>', 'what it is for', notBlank)
  .requiredOption('--scope <scope>', `can be repeated: ${SCOPES.join(', ')}`, repeated)
  .option('--service', 'a caller of its own, instead of acting as you')
  .option('--profile <id>', 'limit the scope worker to this profile; can be repeated', repeated)
  .action((name: string, flags: CreateFlags) =>
    withClient(flags, async (client) => {
      const kind = flags.service ? 'service' : undefined;
      const issued = await client.apiKeys.create({
        name,
        kind,
        scopes: flags.scope,
        profile_ids: flags.profile,
      });
      if (flags.json) return printJson(issued);
      await print(`${safeLine(issued.key)}\n`);
      tell(`Issued ${issued.kind} key ${issued.id}. It is not shown again.`);
    }),
  );

const revoke = clientCommand('revoke')
  .description('revoke a key')
  .argument('<id>', "the key's id", notBlank)
  .action((id: string, flags: ClientFlags) =>
    withClient(flags, async (client) => {
      await client.apiKeys.revoke(id);
      tell(`Revoked key ${id}.`);
    }),
  );

export const keysCommand = new Command('keys')
  .description('list, create and revoke API keys')
  .addCommand(list, { isDefault: true })
  .addCommand(create)
  .addCommand(revoke);
