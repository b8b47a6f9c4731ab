const number = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 }).format;

/** In Markdown, so that it can go into a page as it is. */
function printTable(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  for (const row of rows.toSpliced(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  )) {
    console.log(`| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`);
  }
}

function cellOf(figure) {
  if (!figure) return '';
  const { median, min, max, values } = figure;
  return values.length === 1 ? number(median) : `${number(median)} (${number(min)}–${number(max)})`;
}

function printFigures({ id, title, store, figures }) {
  const columns = Object.values(figures);
  const names = [...new Set(columns.flatMap(Object.keys))];
  console.log(`\n${id} on ${store}: ${title}\n`);
  printTable([
    ['', ...Object.keys(figures)],
    ...names.map((name) => [name, ...columns.map((column) => cellOf(column[name]))]),
  ]);
}

function targetRow({ id, system, figure, peer, value, atLeast, under, isMet }) {
  const unit = peer ? '×' : '';
  const bound = atLeast === undefined ? `under ${number(under)}` : `at least ${atLeast}`;
  const verdict = isMet === undefined ? ['none', ''] : [bound + unit, isMet ? 'met' : 'MISSED'];
  return [id, system, figure, peer ?? '', number(value) + unit, ...verdict];
}

export function printReport({ machine, rounds, seconds, isProfiled, results, skipped }) {
  console.log(
    `\n${machine.cores} cores of ${machine.cpu}, shared with the load generator. Node ${machine.node}.`,
  );
  console.log(
    `Median (least–most) of ${rounds} round(s). Appends and turns are timed for ${seconds} s a round.`,
  );
  if (isProfiled) console.log('Turnlog ran under the profiler, which slows it.');
  for (const line of skipped) console.log(line);
  results.forEach(printFigures);

  const targets = results.flatMap(({ id, targets }) => targets.map((target) => ({ id, ...target })));
  if (targets.length === 0) return;
  console.log('\nTargets\n');
  printTable([['', 'system', 'figure', 'against', 'result', 'target', ''], ...targets.map(targetRow)]);

  if (!targets.some(({ peer }) => peer)) console.log('\nNo ratio to a peer was measured in this run.');
  const judged = targets.filter(({ isMet }) => isMet !== undefined);
  const missed = judged.filter(({ isMet }) => !isMet);
  const where = [...new Set(missed.map(({ id, system }) => `${id} of ${system}`))].join(', ');
  console.log(
    missed.length === 0
      ? '\nEvery target above is met.'
      : `\nMissed ${missed.length} of ${judged.length} targets, in ${where}.`,
  );
}
