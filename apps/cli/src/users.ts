import { cleanEmail, ROLES } from '@turnlog/domain';
import type { Role, Turnlog, User } from '@turnlog/sdk';
import { Command, Option } from 'commander';
import { notBlank } from './arguments.js';
import { clientCommand, type ClientFlags, jsonCommand, withClient } from './client-command.js';
import { tell } from './output.js';
import { readPassword } from './password.js';
import { type Columns, printRows } from './table.js';

const COLUMNS: Columns<User> = {
  ID: ({ id }) => id,
  ROLE: ({ role }) => role,
  EMAIL: ({ email }) => email,
  NAME: ({ name }) => name,
};

const list = jsonCommand('list')
  .description('list users')
  .action((flags: ClientFlags) =>
    withClient(flags, (client) => printRows(COLUMNS, client.users.list(), flags)),
  );

const add = jsonCommand('add')
  .description('add a user; their password is prompted for, or read from stdin')
  .argument('<email>', 'the address that they log in with', notBlank)
  .requiredOption('--name <name>', 'their name', notBlank)
  .addOption(new Option('--role <role>', 'their role').choices(ROLES).default('member'))
  .action((email: string, { name, role, ...flags }: ClientFlags & { name: string; role: Role }) =>
    withClient(flags, async (client) => {
      const user = await client.users.create({ email, name, role, password: await readPassword() });
      await printRows(COLUMNS, [user], flags);
    }),
  );

const remove = clientCommand('remove')
  .description('remove a user, which ends their logins and personal keys')
  .argument('<user>', 'their id or address', notBlank)
  .action((user: string, flags: ClientFlags) =>
    withClient(flags, async (client) => {
      await client.users.remove(user.includes('@') ? await idOf(client, user) : user);
      tell(`Removed user ${user}.`);
    }),
  );

async function idOf(client: Turnlog, address: string): Promise<string> {
  for await (const { id, email } of client.users.list()) {
    if (email === cleanEmail(address)) return id;
  }
  throw new Error(`No user has the address ${address}.`);
}

export const usersCommand = new Command('users')
  .description('list, add and remove users')
  .addCommand(list, { isDefault: true })
  .addCommand(add)
  .addCommand(remove);
