import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { readSaved } from './saved.mjs';
import { stores } from './stores/index.mjs';
import { systems } from './systems/index.mjs';
import { defaultWorkloads, workloads } from './workloads/index.mjs';

const idsOf = (items) => items.map(({ id }) => id).join(',');

const OPTIONS = {
  workloads: { type: 'string', short: 'w', default: idsOf(defaultWorkloads) },
  store: { type: 'string', default: idsOf(stores) },
  systems: { type: 'string', short: 's', default: idsOf(systems) },
  rounds: { type: 'string', default: '3' },
  seconds: { type: 'string', default: '2' },
  events: { type: 'string', default: '1000000' },
  scale: { type: 'string', default: '1' },
  json: { type: 'boolean' },
  chart: { type: 'string' },
  from: { type: 'boolean' },
  'cpu-prof': { type: 'string' },
  help: { type: 'boolean', short: 'h' },
};

const helpOf = (workload) =>
  `  ${defaultWorkloads.includes(workload) ? '*' : ' '} ${workload.id.padEnd(5)} ${workload.title}`;

export const USAGE = `Usage: npm run bench -- [options]
       npm run bench -- --from FILE… [--chart FILE] [--json]

  -w, --workloads LIST  some of those below, or "all"
      --store LIST      ${OPTIONS.store.default}; a system is compared with the peers on its store
  -s, --systems LIST    ${OPTIONS.systems.default}
      --rounds N        how often each system runs each workload (${OPTIONS.rounds.default})
      --seconds N       timed seconds of appends or turns a round, after a warm-up of half that (${OPTIONS.seconds.default})
      --events N        the events in the log of W6, W6t, W6a and W12 (${OPTIONS.events.default})
      --scale N         multiplies the sizes of logs, sessions, folders and audiences, and --events (${OPTIONS.scale.default})
      --chart FILE      write an SVG chart of Turnlog's ratio to the best peer
      --from FILE…      run nothing, and report results that --json printed; a later file's workload replaces an earlier one's
      --json            print the results as JSON, with every round's figures
      --cpu-prof DIR    write CPU profiles of Turnlog's server and worker to DIR/<workload>/

Workloads, at scale 1. Those with * run by default.

${workloads.map(helpOf).join('\n')}`;

function pick(items, list, option) {
  return [...new Set(list.toLowerCase().split(','))].map((id) => {
    const item = items.find((each) => each.id.toLowerCase() === id);
    if (!item) throw new Error(`--${option} takes some of ${idsOf(items)}, not "${id}".`);
    return item;
  });
}

export function parseOptions(args) {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  if (values.from && positionals.length === 0) throw new Error('--from takes one or more files.');
  if (!values.from && positionals.length > 0) throw new Error(`Unexpected argument "${positionals[0]}".`);
  const scale = Number(values.scale);
  if (!Number.isFinite(scale) || scale <= 0) throw new Error('--scale takes a number above 0.');
  const scaled = (size) => Math.max(1, Math.round(size * scale));
  const rounds = Number(values.rounds);
  const seconds = Number(values.seconds);
  const events = Number(values.events);
  if (!Number.isInteger(events) || events < 1) throw new Error('--events takes a whole number from 1 up.');
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error('--rounds takes a whole number from 1 up.');
  if (!Number.isFinite(seconds) || seconds <= 0) throw new Error('--seconds takes a number above 0.');
  const options = {
    workloads: values.workloads === 'all' ? workloads : pick(workloads, values.workloads, 'workloads'),
    stores: pick(stores, values.store, 'store'),
    systems: pick(systems, values.systems, 'systems'),
    rounds,
    seconds,
    events: scaled(events),
    scale,
    scaled,
    chartFile: values.chart,
    saved: values.from && readSaved(positionals),
    json: values.json,
    profileDir: values['cpu-prof'] && resolve(values['cpu-prof']),
    help: values.help,
  };
  if (!options.systems.some(({ store }) => options.stores.includes(store)))
    throw new Error('None of these systems runs on that store.');
  return options;
}
