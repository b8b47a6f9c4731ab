import { flawsInChain } from '../../apps/server/test/support/chain.js';
import type { RunRecord } from '../record.js';
import { checkReaders, checkReads } from './reading.js';
import { checkAgentWrites, checkTurns } from './turns.js';
import { checkRepeats, checkWrites } from './writes.js';

export interface Finding {
  check: string;
  text: string;
}

function* checkChains({ log }: RunRecord) {
  for (const [sessionId, lines] of Object.entries(log)) {
    for (const flaw of flawsInChain(lines)) yield `Session ${sessionId}: ${flaw}`;
  }
}

function* checkAudits({ audits }: RunRecord) {
  for (const name of ['export', 'verify', 'check']) {
    const { code, output } = audits[name] ?? { output: 'It did not run.' };
    if (code !== 0) yield `turnlog audit ${name} failed: ${output.slice(0, 2000)}`;
  }
}

/** Every other check passes on a run in which nothing happened. */
function* checkLoad({ faults, writes, begunTurns, readers }: RunRecord) {
  const least = [
    [
      'acknowledged writes',
      writes.filter(({ outcome }) => outcome === 'acknowledged').length,
      20 + 3 * faults.length,
    ],
    ['turns', begunTurns.length, 1 + Math.floor(faults.length / 6)],
    ['events read', readers.flatMap(({ frames }) => frames).length, 20 + 3 * faults.length],
  ] as const;
  for (const [name, count, wanted] of least) {
    if (count < wanted) yield `Only ${count} ${name}, and the run needs ${wanted} to show anything.`;
  }
}

const CHECKS: Record<string, (record: RunRecord) => Iterable<string>> = {
  writes: checkWrites,
  repeats: checkRepeats,
  chains: checkChains,
  turns: checkTurns,
  'agent writes': checkAgentWrites,
  readers: checkReaders,
  reads: checkReads,
  audit: checkAudits,
  stuck: ({ stuck }) => stuck,
  surprises: ({ surprises }) => surprises,
  load: checkLoad,
};

export const findingsIn = (record: RunRecord): Finding[] =>
  Object.entries(CHECKS).flatMap(([check, find]) => [...find(record)].map((text) => ({ check, text })));
