import { once } from 'node:events';
import { escapeControls, safeLine } from './escape.js';

/** Writes to stdout no faster than it is read, which keeps memory flat. */
export async function print(text: string): Promise<void> {
  if (text && !process.stdout.write(text)) await once(process.stdout, 'drain');
}

/** A pipe gets the very bytes. JSON may hold DEL and C1 controls unescaped, and a terminal would obey them. */
export function printJson(lines: string[]): Promise<void> {
  const text = `${lines.join('\n')}\n`;
  return print(process.stdout.isTTY ? escapeControls(text) : text);
}

/** One line for the person, on stderr so that it stays out of pipes. */
export function tell(message: string): void {
  console.error(safeLine(message));
}

export function tellOutage({ message }: Error): void {
  tell(`${message} Reconnecting…`);
}

/** A reader that has had enough, such as `head`, is no failure. */
export function exitWhenStdoutFails(): void {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') process.exit();
    tell(`error: Cannot write the output (${error.message}).`);
    process.exit(1);
  });
}
