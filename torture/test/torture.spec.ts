import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { sharedStores } from '../../apps/server/test/support/stores.js';
import { findingsIn } from '../checks/index.js';
import type { RunRecord } from '../record.js';

// A run gives up by itself, and says on what.
jest.setTimeout(900_000);

const kept = mkdtempSync(join(tmpdir(), 'turnlog-'));
afterAll(() => rmSync(kept, { recursive: true }));

async function torture(args: string, env = {}) {
  const child = spawn(process.execPath, ['torture/run.mjs', ...args.split(' '), '--keep', kept], {
    env: { ...process.env, ...env },
  });
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  return { code, output: stdout + stderr, folder: /, in (.*)/.exec(stdout)?.[1] };
}

function expectNoFinding({ code, output }) {
  expect(output).toContain('Findings: 0\n');
  expect(code).toBe(0);
}

describe('a short torture run', () => {
  let run: Awaited<ReturnType<typeof torture>>;
  let planted: typeof run;
  const shared = {};

  // Runs mostly wait, so they go side by side.
  beforeAll(async () => {
    [run, planted] = await Promise.all([
      torture('--seed 1 --faults 6'),
      torture('--seed 1 --faults 1', { NODE_OPTIONS: '--import=./torture/test/forgetful-server.mjs' }),
      ...sharedStores.map(async ({ name }) => {
        shared[name] = await torture(`--seed 1 --faults 6 --store ${name.toLowerCase()}`);
      }),
    ]);
  });

  it('finds nothing on SQLite', () => expectNoFinding(run));

  for (const { name } of sharedStores)
    it(`finds nothing on two nodes on ${name}`, () => expectNoFinding(shared[name]));

  it('fails on a server that acknowledges an append without storing it', () => {
    expect(planted.output).toMatch(
      /\[writes\] The acknowledged (append|batch) mark-\d+ of session \w+ is not in the log/,
    );
    expect(planted.code).toBe(1);
  });

  describe('with its record doctored', () => {
    let record: RunRecord;
    beforeEach(() => (record = JSON.parse(readFileSync(join(run.folder, 'record.json'), 'utf8'))));

    const acknowledged = (kind: string) =>
      record.writes.find((each) => each.kind === kind && each.outcome === 'acknowledged');
    const longReading = () => record.readers.find(({ frames }) => frames.length > 3);

    /** Puts other lines in place of the first that has the text. */
    function replaceLine(text: string, change: (line: string) => string[]) {
      const lines = Object.values(record.log).find((each) => each.some((line) => line.includes(text)));
      const index = lines.findIndex((line) => line.includes(text));
      lines.splice(index, 1, ...change(lines[index]));
    }
    const changeWrite = (kind: string, change) => replaceLine(`"${acknowledged(kind).mark}"`, change);
    const lose = () => [];
    const double = (line: string) => [line, line];
    const round = (line: string) => [line.replace('1915883588174806058', '1915883588174806000')];
    const STARTED = '"type":"turn.started"';
    const STEP = '"type":"step"';

    it.each<[string, string, string, () => unknown]>([
      ['a lost append', 'writes', 'is not in the log', () => changeWrite('append', lose)],
      ['an append stored twice', 'writes', 'has 2 events', () => changeWrite('append', double)],
      ['part of a batch', 'writes', 'events in the log', () => changeWrite('batch', lose)],
      ['a rounded number', 'writes', 'another payload', () => changeWrite('batch', round)],
      ['a wrong seq in an answer', 'writes', 'as its answer said', () => acknowledged('batch').place.seq++],
      [
        'a refused write that is stored',
        'writes',
        'is in the log',
        () => (acknowledged('append').outcome = 'refused'),
      ],
      [
        'a write in doubt stored twice',
        'writes',
        'The unknown append',
        () => {
          changeWrite('append', double);
          acknowledged('append').outcome = 'unknown';
        },
      ],
      [
        'a batch torn apart',
        'writes',
        'in one piece',
        () =>
          replaceLine(`"${acknowledged('batch').mark}","n":1,`, (line) => [
            line.replace('"seq":', '"seq":9'),
          ]),
      ],
      [
        'another answer to a repeat',
        'repeats',
        'and then {}',
        () => acknowledged('append').answers.push('{}'),
      ],
      ['a gap', 'chains', 'follows seq', () => replaceLine('"type":"session.created"', lose)],
      ['a changed event', 'chains', 'hash of seq', () => changeWrite('append', round)],
      [
        'time that goes back',
        'chains',
        'time goes back',
        () => changeWrite('append', (line) => [line.replace('"createdAt":"2', '"createdAt":"1')]),
      ],
      [
        'a turn that an agent began twice',
        'turns',
        'begun twice',
        () => record.begunTurns.push(record.begunTurns[0]),
      ],
      [
        'a turn that the log started twice',
        'turns',
        'turn.started twice',
        () => replaceLine(STARTED, double),
      ],
      [
        'a turn that ran with no start',
        'turns',
        'has no start',
        () => record.begunTurns.push({ ...record.begunTurns[0], turnId: '9999' }),
      ],
      ['a completed turn that never ran', 'turns', 'no agent began it', () => (record.begunTurns = [])],
      [
        'two turns at once',
        'turns',
        'started while',
        () => replaceLine(STARTED, (line) => [line, line.replace('"turnId":"', '"turnId":"9')]),
      ],
      [
        'a write of a turn that is over',
        'turns',
        'while it did not run',
        () => replaceLine(STEP, (line) => [line.replace('"turnId":"', '"turnId":"9')]),
      ],
      ["an agent's event stored twice", 'agent writes', 'has the steps 1,1', () => replaceLine(STEP, double)],
      [
        "a completed turn without its agent's events",
        'agent writes',
        'completed with 0 of',
        () => {
          for (const id in record.log) record.log[id] = record.log[id].filter((line) => !line.includes(STEP));
        },
      ],
      [
        'a reader that missed an event',
        'readers',
        'event 3 in place of 2',
        () => longReading().frames.splice(1, 1),
      ],
      [
        'a reader that got an event twice',
        'readers',
        'event 1 in place of 2',
        () => longReading().frames.unshift(longReading().frames[0]),
      ],
      [
        'a reader that got other bytes',
        'readers',
        'not the stored one',
        () => (longReading().frames[1].data += ' '),
      ],
      ['a reader left behind', 'readers', 'got only 2 of', () => longReading().frames.splice(2)],
      [
        'a stale read',
        'reads',
        'was read at seq 0',
        () => (record.reads.find((each) => each.acknowledgedSeq > 0).lastSeq = 0),
      ],
      [
        'an export that does not verify',
        'audit',
        'audit verify failed',
        () => (record.audits.verify.code = 1),
      ],
      ['read models unlike a rebuild', 'audit', 'audit check failed', () => (record.audits.check.code = 1)],
      ['an audit that did not run', 'audit', 'did not run', () => delete record.audits.check],
      ['a stuck session', 'stuck', 'no new turn', () => record.stuck.push('Session 1 runs no new turn.')],
      ['a 500', 'surprises', '500', () => record.surprises.push('node-1 answered HTTP/1.1 500')],
      ['next to no writes', 'load', 'acknowledged writes', () => record.writes.splice(5)],
      ['no turns', 'load', 'Only 0 turns', () => (record.begunTurns = [])],
      ['no readers', 'load', 'Only 0 events read', () => (record.readers = [])],
    ])('fails on %s', (_, check, part, doctor) => {
      doctor();
      expect(findingsIn(record)).toContainEqual({ check, text: expect.stringContaining(part) });
    });
  });
});
