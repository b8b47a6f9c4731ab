import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, renameSync, statSync } from 'node:fs';
import { chmod, mkdir, readdir, realpath, rename, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { asFailure } from '../failures.js';
import { OWNER_ONLY, removeTrees, unlessVanished } from './tree.js';

/** A session's folder has one of these files. It names the holder, and its time is when it was last held. */
const HELD = 'turnlog-held';
const RELEASED = 'turnlog-released';
const DISCARDED = 'turnlog-discarded-';
const HOUR_MS = 3_600_000;
const KEPT_MS = 24 * HOUR_MS;
const STICKY = 0o1000;

/** A worker that restarts in a container has the process id of the one before it. */
const THIS_PROCESS = `${process.pid} ${randomUUID()}`;

const sweptRoots = new Set<string>();

/** The sole use of a folder under a root that other workers of this host may share. */
export class Tenancy {
  private readonly renewal = setInterval(() => this.renew().catch(() => {}), HOUR_MS).unref();

  private constructor(
    readonly path: string,
    private readonly holder: string,
  ) {}

  static async begin(givenRoot: string, sessionId: string): Promise<Tenancy> {
    if (!/^[\w-]+$/.test(sessionId)) throw new Error(`${JSON.stringify(sessionId)} is no session id.`);
    const root = await prepareRoot(givenRoot);
    // The agent of a frozen worker goes on writing to the paths it knows, so only another path is safe from it.
    let path = join(root, sessionId);
    for (let next = 2; isHeldByLiveProcess(path); next++) path = join(root, `${sessionId}.${next}`);

    if (existsSync(join(path, RELEASED))) renameSync(join(path, RELEASED), join(path, HELD));
    // What a dead worker started may still have these files open.
    else discard(root, path);
    await mkdir(path, { recursive: true, mode: OWNER_ONLY });
    const holder = `${THIS_PROCESS} ${randomUUID()}`;
    await writeFile(join(path, HELD), holder);
    keepSweeping(root);
    return new Tenancy(path, holder);
  }

  async end(): Promise<void> {
    clearInterval(this.renewal);
    if (holderOf(this.path) !== this.holder) return;
    await this.renew();
    await rename(join(this.path, HELD), join(this.path, RELEASED));
  }

  private renew(): Promise<void> {
    return utimes(join(this.path, HELD), new Date(), new Date());
  }
}

export async function prepareRoot(root: string): Promise<string> {
  await mkdir(root, { recursive: true, mode: OWNER_ONLY });
  const { uid, mode } = await stat(root);
  if (mode & STICKY || uid !== process.getuid!())
    throw new Error(`${root} is shared or another user's. Sessions need a folder of their own.`);
  await chmod(root, OWNER_ONLY);
  return realpath(root);
}

function holderOf(path: string): string {
  return unlessVanished(() => readFileSync(join(path, HELD), 'utf8')) ?? '';
}

function isHeldByLiveProcess(path: string): boolean {
  const holder = holderOf(path);
  const pid = Number.parseInt(holder);
  if (pid === process.pid) return holder.startsWith(THIS_PROCESS);
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return asFailure(error).code === 'EPERM';
  }
}

/** Frees the path at once. What cannot be removed now is left to a sweep. */
function discard(root: string, path: string): void {
  const name = DISCARDED + randomUUID();
  unlessVanished(() => renameSync(path, join(root, name)));
  removeTrees(root, [name]).catch(() => {});
}

function keepSweeping(root: string): void {
  if (sweptRoots.has(root)) return;
  sweptRoots.add(root);
  const sweepQuietly = (): void => void sweep(root).catch(() => {});
  setInterval(sweepQuietly, HOUR_MS).unref();
  sweepQuietly();
}

/** Touches only folders that bear a worker's mark. */
async function sweep(root: string): Promise<void> {
  for (const entry of await readdir(root, { withFileTypes: true })) {
    if (!entry.isDirectory()) continue;
    const path = join(root, entry.name);
    if (entry.name.startsWith(DISCARDED) || Date.now() - lastHeld(path) > KEPT_MS) discard(root, path);
  }
}

function lastHeld(path: string): number {
  const mark = [HELD, RELEASED].map((name) => join(path, name)).find(existsSync);
  return mark ? statSync(mark).mtimeMs : Infinity;
}
