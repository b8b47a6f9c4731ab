import { pipeline } from 'node:stream/promises';
import { writeNewFile } from '@turnlog/audit';
import tar from 'tar-stream';
import {
  blobEntry,
  BlobTally,
  encodePart,
  HEADER,
  HEADER_ENTRY,
  MANIFEST_ENTRY,
  manifestOf,
  partEntry,
} from './backup-format.js';
import { Chains } from './chains.js';
import type { Totals } from './fill.js';
import type { LogCut } from './log-cut.js';
import type { Progress } from './source.js';

interface Entry {
  readonly name: string;
  readonly size: number;
  readonly content: Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
}

const entryOf = (name: string, bytes: Buffer): Entry => ({ name, size: bytes.length, content: [bytes] });
const jsonEntry = (name: string, value: object): Entry =>
  entryOf(name, Buffer.from(`${JSON.stringify(value)}\n`));

export async function writeBackup(path: string, cut: LogCut, progress: Progress): Promise<Totals> {
  const chains = new Chains(cut.name);
  const blobs = new BlobTally();
  await writeNewFile(path, async (file) => {
    const archive = tar.pack();
    const packed = pack(archive, async (add) => {
      await add(jsonEntry(HEADER_ENTRY, { ...HEADER, created_at: new Date().toISOString() }));
      await progress('Backing up the log', async (show) => {
        let partCount = 0;
        for await (const page of cut.pages(show)) {
          for (const chunk of page) chains.extend(chunk);
          await add(entryOf(partEntry(++partCount), encodePart(page)));
        }
      });
      await progress('Backing up blobs', async (show) => {
        for await (const { blob, bytes, body } of cut.blobs.contents(chains, show)) {
          blobs.add(blobEntry(blob));
          await add({ name: blobEntry(blob), size: bytes, content: body });
        }
      });
      await add(jsonEntry(MANIFEST_ENTRY, manifestOf(chains, blobs)));
    });
    await Promise.all([pipeline(archive, file), packed]);
  });
  return { eventCount: chains.eventCount, streamCount: chains.ends.size, blobCount: blobs.count };
}

async function pack(
  archive: tar.Pack,
  addAll: (add: (entry: Entry) => Promise<void>) => Promise<void>,
): Promise<void> {
  try {
    await addAll(({ name, size, content }) => pipeline(content, archive.entry({ name, size, mode: 0o600 })));
    archive.finalize();
  } catch (error) {
    // The pipeline to the file then fails with the first cause, whichever end it came from.
    archive.destroy(error as Error);
  }
}
