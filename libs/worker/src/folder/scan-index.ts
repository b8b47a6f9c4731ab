import type { BigIntStats } from 'node:fs';
import { readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

interface Scanned {
  readonly fingerprint: string;
  readonly blobs: string[];
}

/** The coarsest tick of the clock that Linux stamps files with. */
const TICK_MS = 10;

export const fingerprintOf = ({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string =>
  `${ino} ${size} ${mtimeNs} ${ctimeNs}`;

/** What each file held when it was last read, so that one that has not changed need not be read again. */
export class ScanIndex {
  private settledBefore = 0n;

  private constructor(
    private readonly base: string,
    private readonly files: Map<string, Scanned>,
  ) {}

  /** An index that is missing or cut short costs only time. */
  static async load(base: string): Promise<ScanIndex> {
    const files = await readFile(join(base, 'index.json'), 'utf8')
      .then((text) => new Map<string, Scanned>(JSON.parse(text)))
      .catch(() => new Map<string, Scanned>());
    return new ScanIndex(base, files);
  }

  save(): Promise<void> {
    return writeFile(join(this.base, 'index.json'), JSON.stringify([...this.files]));
  }

  /** Reads the file system's own clock. Call it before reading the files that are to be noted. */
  async readClock(): Promise<void> {
    await sleep(TICK_MS);
    const clock = join(this.base, 'clock');
    await writeFile(clock, '\n');
    this.settledBefore = (await stat(clock, { bigint: true })).ctimeNs;
  }

  blobsOf(path: string, stats: BigIntStats): string[] | undefined {
    const scanned = this.files.get(path);
    return scanned?.fingerprint === fingerprintOf(stats) ? scanned.blobs : undefined;
  }

  /** A file that changed in the clock's present tick can change again and look the same, so it is not noted. */
  note(path: string, stats: BigIntStats, blobs: string[]): void {
    if (stats.ctimeNs < this.settledBefore)
      this.files.set(path, { fingerprint: fingerprintOf(stats), blobs });
    else this.files.delete(path);
  }

  keepOnly(paths: Pick<Set<string>, 'has'>): void {
    for (const path of this.files.keys()) if (!paths.has(path)) this.files.delete(path);
  }
}
