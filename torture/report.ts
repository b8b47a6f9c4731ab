import type { Finding } from './checks/index.js';
import type { RunRecord } from './record.js';

const MAX_LISTED = 10;

function printTally(title: string, names: string[]) {
  const counts = [...new Set(names)]
    .sort()
    .map((name) => `  ${name}: ${names.filter((each) => each === name).length}`);
  console.log([`${title}: ${names.length}`, ...counts].join('\n'));
}

const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);

export function printReport({ faults, writes, begunTurns, readers, log }: RunRecord, findings: Finding[]) {
  const withOutcome = (wanted: string) => writes.filter(({ outcome }) => outcome === wanted);
  const acknowledged = withOutcome('acknowledged');
  const events = Object.values(log).flatMap((lines) => lines.map((line) => JSON.parse(line)));

  printTally(
    'Faults',
    faults.map(({ kind }) => kind),
  );
  printTally(
    'Acknowledged writes',
    acknowledged.map(({ kind }) => kind),
  );
  console.log(`Acknowledged only on a retry: ${acknowledged.filter(({ attempts }) => attempts > 1).length}`);
  console.log(`Refused writes: ${withOutcome('refused').length}`);
  console.log(`Writes left in doubt: ${withOutcome('unknown').length}`);
  console.log(`Turns begun: ${begunTurns.length}`);
  printTally(
    'Turns ended',
    events.filter(({ type }) => type === 'turn.ended').map(({ payload }) => payload.status),
  );
  console.log(`Sessions: ${Object.keys(log).length}`);
  console.log(`Events stored: ${events.length}`);
  console.log(`Events read over SSE: ${sum(readers.map(({ frames }) => frames.length))}`);
  console.log(`SSE connections: ${sum(readers.map(({ connections }) => connections))}`);

  printTally(
    'Findings',
    findings.map(({ check }) => check),
  );
  for (const check of new Set(findings.map((finding) => finding.check))) {
    const listed = findings.filter((finding) => finding.check === check).slice(0, MAX_LISTED);
    for (const { text } of listed) console.log(`[${check}] ${text}`);
  }
}
