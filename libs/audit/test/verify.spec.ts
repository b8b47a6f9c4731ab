import { gzipSync } from 'node:zlib';
import type { StoredEvent } from '@turnlog/log';
import fc from 'fast-check';
import { verifyExport, verifyExtension } from '../src/index.js';
import { findingOf, history, IDS, linesOf, manifestOf, sealAfter, textOf, useFiles } from './exports.js';

const { folder, newPath, save } = useFiles();
const found = (content: string[] | string | Buffer) => findingOf(verifyExport(save(content)));
const saying = (text: string) => expect.stringContaining(text);
const placeOf = ({ sessionId, seq }: StoredEvent) => ({ sessionId, seq });

const EVENTS = history([0, 1, 2, 1, 1, 2, 0, 1]);
const LINES = linesOf(EVENTS);

interface Case {
  events: StoredEvent[];
  lines: string[];
  /** The index of one event, which is `event`. */
  at: number;
  event: StoredEvent;
  /** Of the same stream. */
  stream: StoredEvent[];
  pick(count: number): number;
}

function forAnyEvent(check: (given: Case) => Promise<void>, numRuns = 100) {
  const order = fc.array(fc.nat(2), { maxLength: 20 });
  const index = fc.noBias(fc.nat());
  const property = fc.asyncProperty(order, index, index, (streams, which, choice) => {
    const events = history([0, ...streams]);
    const at = which % events.length;
    const event = events[at];
    const stream = events.filter(({ sessionId }) => sessionId === event.sessionId);
    return check({ events, lines: linesOf(events), at, event, stream, pick: (count) => choice % count });
  });
  return fc.assert(property, { seed: 6, numRuns });
}

describe('tampering', () => {
  it('names the event in which any one byte was changed', () =>
    forAnyEvent(async ({ lines, at, event, pick }) => {
      const bytes = Buffer.from(textOf(lines));
      const start = bytes.indexOf(event.line);
      bytes[start + pick(Buffer.byteLength(event.line))] ^= 1 << pick(7);
      expect(await found(bytes)).toMatchObject({ kind: 'edited', ...placeOf(event), line: at + 1 });
    }, 300));

  it('names a removed event, or the stream that went with it', () =>
    forAnyEvent(async ({ lines, at, event, stream }) => {
      const kind = stream.length === 1 ? 'missing_stream' : 'removed';
      expect(await found(lines.toSpliced(at, 1))).toMatchObject({ kind, ...placeOf(event) });
    }));

  it('names the first of two events that changed places', () =>
    forAnyEvent(async ({ events, lines, at, event, stream, pick }) => {
      fc.pre(event.seq < stream.length);
      const later = stream[event.seq + pick(stream.length - event.seq)];
      const swapped = lines.with(at, later.line).with(events.indexOf(later), event.line);
      expect(await found(swapped)).toMatchObject({ kind: 'reordered', ...placeOf(event), line: at + 1 });
    }));

  it('names a copy of an event, wherever it is put', () =>
    forAnyEvent(async ({ lines, event, pick }) => {
      const copied = lines.toSpliced(pick(lines.length), 0, event.line);
      expect(await found(copied)).toMatchObject({ kind: 'inserted', ...placeOf(event) });
    }));

  it('tells a forged event with a right hash from the real one beside it', () =>
    forAnyEvent(async ({ lines, at, event, stream, pick }) => {
      const forged = sealAfter(stream[event.seq - 2], event.sessionId, '{"forged":true}');
      const index = at + pick(2);
      const finding = await found(lines.toSpliced(index, 0, forged.line));
      expect(finding).toMatchObject({ kind: 'inserted', ...placeOf(event), line: index + 1 });
    }));

  it('notices a cut at any byte', () =>
    forAnyEvent(async ({ lines, pick }) => {
      const bytes = Buffer.from(textOf(lines));
      expect(await found(bytes.subarray(0, 50 + pick(bytes.length - 51)))).toMatchObject({ kind: 'cut_off' });
    }));

  it('notices a bad byte where the event had U+FFFD', async () => {
    const text = Buffer.from(textOf(LINES)).toString('latin1');
    expect(await found(Buffer.from(text.replace('\xef\xbf\xbd', '\xff'), 'latin1'))).toMatchObject({
      kind: 'edited',
      ...placeOf(EVENTS[0]),
      message: saying('not valid UTF-8'),
    });
  });

  const withManifest = (from: string | RegExp, to: string) => LINES.with(-1, LINES.at(-1)!.replace(from, to));
  const added = sealAfter(EVENTS.at(-1), IDS[1], '{}');
  const resealed = sealAfter(EVENTS[4], IDS[1], '{}');
  it.each([
    ['an event past the end', LINES.toSpliced(-1, 0, added.line), { kind: 'inserted', seq: 5, line: 9 }],
    ['a last event with a new hash', LINES.with(7, resealed.line), { kind: 'rewritten', seq: 4, line: 8 }],
    [
      'an unlisted stream',
      LINES.toSpliced(2, 0, sealAfter(undefined, 'X', '{}').line),
      { kind: 'unlisted_stream', sessionId: 'X', line: 3 },
    ],
    ['a line that is no event', LINES.toSpliced(2, 0, 'hello'), { kind: 'inserted', line: 3 }],
    ['a huge line', LINES.toSpliced(2, 0, 'x'.repeat(3e6)), { kind: 'inserted', line: 3 }],
    ['an event after the manifest', [...LINES, added.line], { kind: 'after_manifest', line: 10 }],
    ['two exports in one file', [...LINES, ...LINES], { kind: 'after_manifest', line: 10 }],
    ['a manifest with no events', LINES.slice(-1), { kind: 'missing_stream' }],
    ['a wrong count', withManifest('"eventCount":8', '"eventCount":7'), { kind: 'bad_manifest' }],
    ['a wrong scope', withManifest('"sessionId":null', `"sessionId":"${IDS[1]}"`), { kind: 'bad_manifest' }],
    ['a malformed list', withManifest('[', '[null,'), { kind: 'bad_manifest' }],
    ['a stream listed twice', withManifest(/\[(\{.*?\})/, '[$1,$1'), { kind: 'bad_manifest' }],
  ])('notices %s', async (_, lines, finding) => {
    expect(await found(lines)).toMatchObject(finding);
  });
});

describe('files', () => {
  it.each([
    ['as it came', textOf(LINES)],
    ['with CRLF, a BOM and blank last lines', `\uFEFF${LINES.join('\r\n')}\r\n\r\n \n`],
    ['with no last newline', LINES.join('\n')],
  ])('verifies an export %s', async (_, text) => {
    expect(await verifyExport(save(text))).toMatchObject({ eventCount: 8, logId: 'LOG' });
  });

  it('verifies the largest events, and a manifest that is longer than any', async () => {
    const events = history([0, 0, 0], () => `{"text":"${'é'.repeat(450_000)}"}`);
    for (let n = 0; n < 13_000; n++) events.push(sealAfter(undefined, String(n).padStart(100, 'S'), '{}'));
    expect(manifestOf(events).length).toBeGreaterThan(2.5e6);
    expect(await verifyExport(save(linesOf(events)))).toMatchObject({ eventCount: 13_003 });
  });

  const replay = EVENTS.filter(({ sessionId }) => sessionId === IDS[1]).map(({ line }) => line);
  it.each([
    ['nothing', '', 'it is empty'],
    ['blank lines', '\n\n', 'it is empty'],
    ['a database', 'SQLite format 3\0\x10', 'binary'],
    ['a tar', `${'log.ndjson'.padEnd(257, '\0')}ustar\0${textOf(LINES)}`, 'backup'],
    ['gzip', gzipSync(textOf(LINES)), 'compressed'],
    ['UTF-16', Buffer.from(`\uFEFF${textOf(LINES)}`, 'utf16le'), 'UTF-16'],
    ['other JSON', '{"id":"1"}', 'line 1 is neither'],
    ['other NDJSON', '{"a":1}\n'.repeat(1000), 'line 1 is neither'],
    ['one huge line', 'x'.repeat(5e6), 'longer than any event'],
    ['a replay', replay, 'a replay'],
    ['part of a replay', replay.slice(1), 'a replay'],
  ])('says that %s is no export', async (_, content, why) => {
    const { message } = await found(content);
    expect(message).toContain('not a Turnlog export');
    expect(message).toContain(why);
  });

  it('names a folder and a missing path', async () => {
    expect((await findingOf(verifyExport(folder))).message).toContain('it is a folder');
    expect((await findingOf(verifyExport(newPath()))).message).toContain('no such file');
  });

  it('says to upgrade for a newer format, whose events it cannot judge', async () => {
    const lines = [LINES[0].replace('"v":1', '"v":2'), '{"format":"turnlog-export","version":2}'];
    expect(await found(lines)).toMatchObject({ kind: 'newer_format', message: saying('Upgrade') });
  });
});

describe('against an earlier export', () => {
  const compared = (later: string[], earlier: string[], sessionId?: string) =>
    verifyExtension(save(later), save(earlier), sessionId);

  it('accepts any earlier cut, and its manifest alone', () =>
    forAnyEvent(async ({ events, lines, at, pick }) => {
      const earlier = linesOf(events.slice(0, at + 1));
      const extension = await compared(lines, pick(2) ? earlier : earlier.slice(-1));
      expect(extension.earlier.eventCount).toBe(at + 1);
    }, 50));

  it('names where a chain was rewritten, manifest and all', () =>
    forAnyEvent(async ({ events, lines, at, event, stream }) => {
      const order = events.map(({ sessionId }) => IDS.indexOf(sessionId));
      const forged = linesOf(history(order, (n) => (n === at ? '{}' : events[n].payloadJson)));
      expect(await findingOf(compared(forged, lines))).toMatchObject({
        kind: 'rewritten',
        ...placeOf(event),
        line: at + 1,
      });
      expect(await findingOf(compared(forged, lines.slice(-1)))).toMatchObject({
        kind: 'rewritten',
        ...placeOf(stream.at(-1)!),
      });
    }, 50));

  it('names a tail or a stream that went along with its entry in the manifest', async () => {
    expect(await findingOf(compared(linesOf(EVENTS.slice(0, -1)), LINES))).toMatchObject({
      kind: 'removed',
      ...placeOf(EVENTS[7]),
    });
    const without = linesOf(
      EVENTS.filter(({ sessionId }) => sessionId !== IDS[2]),
      { logId: 'OTHER' },
    );
    expect(await findingOf(compared(without, LINES))).toMatchObject({
      kind: 'missing_stream',
      sessionId: IDS[2],
      message: saying('different logs'),
    });
  });

  it('suspects swapped arguments', async () => {
    const older = linesOf(EVENTS.slice(0, 4), { exportedAt: '2027-01-01T00:00:00.000Z' });
    expect((await findingOf(compared(older, LINES))).message).toContain('swapped');
  });

  it('lets one session stand for a whole log only when asked to', async () => {
    const one = linesOf(
      EVENTS.filter(({ sessionId }) => sessionId === IDS[1]),
      { sessionId: IDS[1] },
    );
    expect((await compared(LINES, one)).compared).toHaveLength(1);
    expect((await compared(one, LINES, IDS[1])).compared).toHaveLength(1);
    expect(await findingOf(compared(one, LINES))).toMatchObject({
      kind: 'not_comparable',
      message: saying('--session'),
    });
    expect(await findingOf(compared(LINES, one, IDS[2]))).toMatchObject({ kind: 'not_comparable' });
  });

  it('verifies the earlier file too, and names it', async () => {
    const earlier = save(LINES.toSpliced(1, 1));
    expect(await findingOf(verifyExtension(save(LINES), earlier))).toMatchObject({
      kind: 'removed',
      message: saying(earlier),
    });
  });
});
