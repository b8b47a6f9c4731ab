import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { BIN, cleanEnv } from '../../server/test/support/server.js';

/** Starts the built command. `env` must lead to a test's own server, or the default port would be called. */
export function startCli(args: string[], env: Record<string, string>, input = '') {
  const child = spawn(process.execPath, [BIN, ...args], { env: { ...cleanEnv, ...env } });
  const printed = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const)
    child[name].setEncoding('utf8').on('data', (text) => (printed[name] += text));
  child.stdin.end(input);
  return { child, printed, done: once(child, 'close').then(([code]) => ({ code, ...printed })) };
}
