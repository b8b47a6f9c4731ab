import { createWriteStream, existsSync, rmSync } from 'node:fs';
import { rename, stat, writeFile } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { ulid } from 'ulid';

const OWNER_ONLY = 0o600;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Writes a file that only its owner reads, and gives its size. It takes its name only once it is whole. */
export async function writeNewFile(file: string, pieces: AsyncIterable<string>): Promise<number> {
  const taken = new Error(`${file} exists already, and is never overwritten.`);
  if (existsSync(file)) throw taken;

  const part = `${file}.${ulid().slice(-8)}.part`;
  const stop = (signal: NodeJS.Signals): void => {
    rmSync(part, { force: true });
    process.kill(process.pid, signal);
  };
  for (const signal of STOP_SIGNALS) process.once(signal, stop);
  try {
    await writeFile(part, '', { flag: 'wx', mode: OWNER_ONLY });
    try {
      await pipeline(
        pieces,
        createWriteStream(part, { flags: 'r+', flush: true, highWaterMark: 1024 * 1024 }),
      );
      // A rename would replace a file that has appeared meanwhile, so the name is claimed first.
      await writeFile(file, '', { flag: 'wx', mode: OWNER_ONLY });
      await rename(part, file);
    } finally {
      rmSync(part, { force: true });
    }
    return (await stat(file)).size;
  } catch (cause) {
    const { code, syscall, message } = cause as NodeJS.ErrnoException;
    if (code === 'EEXIST') throw taken;
    throw syscall ? new Error(`Cannot write ${file} (${message.split(',')[0]}).`, { cause }) : cause;
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
  }
}
