import { setTimeout as sleep } from 'node:timers/promises';
import { type EventLog, openEsdbLog } from '../../src/index.js';
import { entriesOf } from '../contract/subject.js';

export const EVERYTHING = { afterSeq: 0, maxBytes: 2 ** 23 };

/** Gives a way to open logs, each of which is closed after its test. */
export function useOpener() {
  const opened: EventLog[] = [];
  afterEach(() => Promise.all(opened.splice(0).map((log) => log.close())));
  return async (url: string) => {
    const log = await openEsdbLog(url);
    opened.push(log);
    return log;
  };
}

export async function until(probe: () => unknown) {
  for (let attempt = 0; attempt < 2500; attempt++) {
    if (await probe()) return;
    await sleep(20);
  }
  throw new Error(`Gave up waiting for ${probe}`);
}

export async function entriesAfter(log: EventLog, after: bigint) {
  const entries: string[] = [];
  for (let position = after, isEnd = false; !isEnd;) {
    const page = await log.readAll(position, 2 ** 20);
    entries.push(...entriesOf(page.chunks));
    ({ position, isEnd } = page);
  }
  return entries;
}

/** How far each stream reaches, by what a watcher has been told. */
export async function watched(log: EventLog) {
  const lastSeqs: Record<string, number> = {};
  await log.watch((grown) => grown.forEach(({ stream, lastSeq }) => (lastSeqs[stream] = lastSeq)));
  return lastSeqs;
}
