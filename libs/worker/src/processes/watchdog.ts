import { type ChildProcess, spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { killTree } from './process-tree.js';

const KILL_ORPHAN = fileURLToPath(new URL('kill-orphan.js', import.meta.url));

/**
 * Kills a detached child's tree if the worker dies, until the function that it gives is called.
 * It is a shell that waits on a pipe, which closes however the worker dies. It also holds the child's stdin open, so
 * that the child does not exit first and leave its descendants untraceable.
 */
export function watch({ pid, stdin }: ChildProcess, mark = ''): () => void {
  if (pid === undefined) return () => {};
  const onDeath = [process.execPath, KILL_ORPHAN, String(pid), mark];
  const shell = spawn('/bin/sh', ['-c', 'read line; exec "$@"', 'turnlog-watchdog', ...onDeath], {
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore', stdin ?? 'ignore'],
  });
  // Nothing runs unwatched.
  shell.on('error', () => killTree(pid, mark));
  return () => void shell.kill('SIGKILL');
}
