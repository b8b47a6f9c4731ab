import { randomUUID } from 'node:crypto';
import { createWriteStream, lstatSync, rmSync, type WriteStream } from 'node:fs';
import { once } from 'node:events';
import { open, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Makes a file that only its owner may read. It appears whole and synced, and never in place of another. */
export async function writeNewFile(path: string, write: (file: WriteStream) => Promise<void>): Promise<void> {
  const taken = new Error(`${path} exists already, and is never overwritten. Name a new file.`);
  const draft = `${path}.${randomUUID().slice(0, 8)}.partial`;
  let file: WriteStream | undefined;
  const discard = (): void => file && rmSync(draft, { force: true });
  const discardAndDie = (signal: NodeJS.Signals): void => {
    discard();
    process.kill(process.pid, signal);
  };
  for (const signal of SIGNALS) process.once(signal, discardAndDie);
  try {
    if (lstatSync(path, { throwIfNoEntry: false })) throw taken;
    file = createWriteStream(draft, { flags: 'wx', mode: 0o600, flush: true, highWaterMark: 1024 * 1024 });
    await once(file, 'ready');
    await write(file);
    // A rename would replace a file that has appeared meanwhile, so the name is claimed first.
    await writeFile(path, '', { flag: 'wx', mode: 0o600 });
    await rename(draft, path);
    await syncFolder(dirname(path));
  } catch (cause) {
    const { code, syscall, message } = cause as NodeJS.ErrnoException;
    if (code === 'EEXIST') throw taken;
    throw syscall ? new Error(`${path} cannot be written: ${message}`, { cause }) : cause;
  } finally {
    discard();
    for (const signal of SIGNALS) process.off(signal, discardAndDie);
  }
}

async function syncFolder(path: string): Promise<void> {
  // Windows cannot sync a folder.
  if (process.platform === 'win32') return;
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}
