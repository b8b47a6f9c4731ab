import { type BigIntStats, chmodSync, lstatSync, readdirSync } from 'node:fs';
import { rmdir, unlink } from 'node:fs/promises';
import { asFailure } from '../failures.js';
import { nameOf, onDisk } from './disk-names.js';
import { inSlices } from './pacing.js';

export interface Found {
  readonly path: string;
  readonly stats: BigIntStats;
}

/** No setuid, setgid or sticky bit is kept. */
export const PERMISSIONS = 0o777;
export const OWNER_ONLY = 0o700;

export const modeOf = (stats: BigIntStats): number => Number(stats.mode) & PERMISSIONS;

/** The path has gone, or is no longer the kind of thing that it was. */
const hasVanished = (error: unknown): boolean =>
  ['ENOENT', 'ENOTDIR', 'ELOOP'].includes(asFailure(error).code!);

export function unlessVanished<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch (error) {
    if (hasVanished(error)) return undefined;
    throw error;
  }
}

/**
 * All that is at and below `tops`, in order of name, a folder before its content. Follows no link.
 * A synchronous `lstat` costs a fraction of an asynchronous one, so callers use `inSlices`.
 */
export function* walk(
  base: string,
  tops: readonly string[],
  leftOut: readonly string[] = [],
): Generator<Found> {
  const waiting = tops.toReversed();
  for (let path; (path = waiting.pop()) !== undefined;) {
    const place = onDisk(base, path);
    const stats = leftOut.includes(path)
      ? undefined
      : unlessVanished(() => lstatSync(place, { bigint: true }));
    if (!stats) continue;
    yield { path, stats };
    if (!stats.isDirectory()) continue;
    const names = unlessVanished(() => readdirSync(place, 'buffer').map(nameOf)) ?? [];
    for (const name of names.toSorted().toReversed()) waiting.push(`${path}/${name}`);
  }
}

/** Only root can change a read-only folder without this. */
function makeWritable(base: string, { path, stats }: Found): void {
  if (stats.isDirectory() && (modeOf(stats) & OWNER_ONLY) !== OWNER_ONLY)
    chmodSync(onDisk(base, path), OWNER_ONLY);
}

/** Removes all that is not to be kept. Nothing below a folder that goes may be kept. */
export async function removeTrees(
  base: string,
  tops: readonly string[],
  isKept: (found: Found) => boolean = () => false,
): Promise<void> {
  const doomed: { path: string; remove: typeof unlink }[] = [];
  await inSlices(walk(base, tops), (found) => {
    makeWritable(base, found);
    if (!isKept(found)) doomed.push({ path: found.path, remove: found.stats.isDirectory() ? rmdir : unlink });
  });
  for (const { path, remove } of doomed.toReversed())
    await remove(onDisk(base, path)).catch((error: unknown) => hasVanished(error) || Promise.reject(error));
}
