/** A limit on the size of a process's files fails its writes as a full disk does, and needs no privilege. */
import { spawnSync } from 'node:child_process';

export const canLimitFiles = spawnSync('prlimit', ['--version']).error === undefined;

/** `owner` is the process's user, if that is another. A process that has ended is passed over. */
export function limitFiles(pid: number, bytes: number | 'unlimited', owner?: { uid: number; gid: number }) {
  const options = { ...owner, encoding: 'utf8', env: { ...process.env, LC_ALL: 'C' } } as const;
  const { status, stderr } = spawnSync('prlimit', ['--pid', String(pid), `--fsize=${bytes}:`], options);
  if (status !== 0 && !stderr.includes('No such process')) throw new Error(stderr);
}
