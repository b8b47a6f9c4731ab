import { once } from 'node:events';
import { escapeControls, safeLine } from './escape.js';

/** Writes to stdout no faster than it is read, which keeps memory flat. */
export async function print(piece: string | Uint8Array): Promise<void> {
  if (piece.length > 0 && !process.stdout.write(piece)) await once(process.stdout, 'drain');
}

/** A pipe gets the very bytes. JSON may hold DEL and C1 controls unescaped, and a terminal would obey them. */
export function printJsonLines(lines: string[]): Promise<void> {
  const text = `${lines.join('\n')}\n`;
  return print(process.stdout.isTTY ? escapeControls(text) : text);
}

export function printJson(value: object): Promise<void> {
  return printJsonLines([JSON.stringify(value)]);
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
