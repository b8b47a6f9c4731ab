import { notBlank } from './arguments.js';
import { callServer, type ClientFlags, jsonCommand } from './client-command.js';
import { findUrl } from './connection.js';
import { safeLine } from './escape.js';
import { print, printJson, tell } from './output.js';
import { readPassword } from './password.js';

export const loginCommand = jsonCommand('login')
  .description('print a login token for TURNLOG_KEY; the password is prompted for, or read from stdin')
  .argument('<email>', "the user's address", notBlank)
  .action(async (email: string, flags: ClientFlags) => {
    const url = findUrl(process.env, flags.data);
    const password = await readPassword();
    await callServer({ url }, async (client) => {
      const login = await client.auth.login({ email, password });
      if (flags.json) return printJson(login);
      await print(`${safeLine(login.token)}\n`);
      tell(`Use it as TURNLOG_KEY until ${login.expires_at}.`);
    });
  });
