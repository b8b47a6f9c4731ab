import { Command } from 'commander';
import { notBlank } from '../arguments.js';
import { exitWhenStdoutFails } from '../output.js';

/** A command that reads an export, and needs no server. */
export function fileCommand(name: string): Command {
  return new Command(name).argument('<file>', 'an export', notBlank).hook('preAction', exitWhenStdoutFails);
}

/** Ids are stored in upper case. */
export function sessionId(text: string): string {
  return notBlank(text).toUpperCase();
}
