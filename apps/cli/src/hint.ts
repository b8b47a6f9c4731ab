import type { ClientFlags } from './client-command.js';

/** A command that reaches the same server when pasted into a shell. */
export function hint(command: string, { data }: ClientFlags): string {
  if (data === undefined) return `turnlog ${command}`;
  const folder = /^[\w./-]+$/.test(data) ? data : `'${data.replaceAll("'", `'\\''`)}'`;
  return `turnlog ${command} --data ${folder}`;
}
