import { createInterface } from 'node:readline';
import { text as readText } from 'node:stream/consumers';

/** Never an argument, which other users of the machine and the shell's history would see. */
export async function readPassword(): Promise<string> {
  const password = process.stdin.isTTY
    ? await promptHidden()
    : (await readText(process.stdin)).replace(/\r?\n$/, '');
  if (!password) throw new Error('No password was given. Type it at the prompt, or pipe it to stdin.');
  return password;
}

async function promptHidden(): Promise<string> {
  // With no output, readline edits the line and echoes nothing.
  const lines = createInterface({ input: process.stdin, terminal: true });
  lines.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
  process.stderr.write('Password: ');
  const { value = '' } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  process.stderr.write('\n');
  return value;
}
