import { pipeline } from 'node:stream/promises';
import { writeNewFile } from '@turnlog/audit';
import tar from 'tar-stream';
import { encodePart, HEADER, HEADER_ENTRY, MANIFEST_ENTRY, manifestOf, partEntry } from './backup-format.js';
import { Chains } from './chains.js';
import type { Totals } from './fill.js';
import type { Show, Source } from './source.js';

interface Entry {
  readonly name: string;
  readonly size: number;
  readonly content: Iterable<Buffer> | AsyncIterable<Buffer>;
}

const entryOf = (name: string, bytes: Buffer): Entry => ({ name, size: bytes.length, content: [bytes] });
const jsonEntry = (name: string, value: object): Entry =>
  entryOf(name, Buffer.from(`${JSON.stringify(value)}\n`));

export async function writeBackup(path: string, source: Source, show: Show): Promise<Totals> {
  const chains = new Chains(source.name);
  await writeNewFile(path, async (file) => {
    const archive = tar.pack();
    await Promise.all([pipeline(archive, file), pack(archive, entriesOf(source, chains, show))]);
  });
  return { eventCount: chains.eventCount, streamCount: chains.ends.size };
}

async function* entriesOf(source: Source, chains: Chains, show: Show): AsyncGenerator<Entry> {
  yield jsonEntry(HEADER_ENTRY, { ...HEADER, created_at: new Date().toISOString() });
  let partCount = 0;
  for await (const page of source.pages(show)) {
    for (const chunk of page) chains.extend(chunk);
    yield entryOf(partEntry(++partCount), encodePart(page));
  }
  yield jsonEntry(MANIFEST_ENTRY, manifestOf(chains));
}

async function pack(archive: tar.Pack, entries: AsyncIterable<Entry>): Promise<void> {
  try {
    for await (const { name, size, content } of entries)
      await pipeline(content, archive.entry({ name, size, mode: 0o600 }));
    archive.finalize();
  } catch (error) {
    // The pipeline to the file then fails with the first cause, whichever end it came from.
    archive.destroy(error as Error);
  }
}
