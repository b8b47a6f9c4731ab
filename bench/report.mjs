import { figureAt, SIZES } from './sizes.mjs';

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

/** Prints what was timed at both sizes, the slowest first, and gives the other figures. */
function printSizes(figures) {
  const suffix = figureAt('', 'large');
  const names = Object.keys(figures)
    .filter((name) => name.endsWith(suffix))
    .map((name) => name.slice(0, -suffix.length));
  const rows = names
    .map((name) => [name, ...SIZES.map((size) => figures[figureAt(name, size)])])
    .sort(([, , a], [, , b]) => b.median - a.median);
  printTable([
    ['', 'small, ms', 'large, ms', 'large/small'],
    ...rows.map(([name, small, large]) => [
      name,
      cellOf(small),
      cellOf(large),
      `${number(large.median / small.median)}×`,
    ]),
  ]);
  console.log();
  const printed = new Set(names.flatMap((name) => SIZES.map((size) => figureAt(name, size))));
  return Object.fromEntries(Object.entries(figures).filter(([name]) => !printed.has(name)));
}

function printFigures({ id, title, store, figures, comparesSizes }) {
  console.log(`\n${id} on ${store}: ${title}\n`);
  const columns = Object.values(figures).map((column) => (comparesSizes ? printSizes(column) : column));
  const names = [...new Set(columns.flatMap(Object.keys))];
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

export function printReport({ machine, rounds, seconds, scale = 1, isProfiled, results, skipped }) {
  console.log(
    `\n${machine.cores} cores of ${machine.cpu}, shared with the load generator. Node ${machine.node}.`,
  );
  console.log(
    `Median (least–most) of ${rounds} round(s). Appends and turns are timed for ${seconds} s a round.`,
  );
  if (scale !== 1) console.log(`Sizes are ${scale} times those that the titles name.`);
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
