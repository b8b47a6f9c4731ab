import { readdirSync, readFileSync } from 'node:fs';

interface Listed {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
  readonly session: number;
}

/**
 * Kills a session leader's process group, and on Linux the groups that its descendants have made.
 * `mark` is a `NAME=VALUE` that only they have inherited, which finds those whose parent has exited.
 */
export function killTree(leader: number, mark = ''): void {
  // Stopped, it starts nothing more while its descendants are looked up.
  signalGroup(leader, 'SIGSTOP');
  const listed = process.platform === 'linux' ? listProcesses() : [];
  const tree = new Set(
    listed.filter(({ pid, session }) => session === leader || (mark && hasVariable(pid, mark))),
  );
  for (const { pid } of tree) {
    for (const other of listed) if (other.parent === pid || other.session === pid) tree.add(other);
  }
  for (const group of new Set([leader, ...[...tree].map((each) => each.group)]))
    signalGroup(group, 'SIGKILL');
}

function signalGroup(group: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-group, signal);
  } catch {
    // It has ended, or has become another user's.
  }
}

function hasVariable(pid: number, variable: string): boolean {
  try {
    return readFileSync(`/proc/${pid}/environ`, 'latin1').split('\0').includes(variable);
  } catch {
    // It has ended, or is another user's.
    return false;
  }
}

function listProcesses(): Listed[] {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
        // The fields follow the program's name, which can hold anything.
        const [, parent, group, session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
        return { pid: Number(pid), parent: Number(parent), group: Number(group), session: Number(session) };
      } catch {
        // It has ended since the folder was read.
        return [];
      }
    });
}
