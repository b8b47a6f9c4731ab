import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { systems } from './systems/index.mjs';
import { workloads } from './workloads/index.mjs';

const idsOf = (items) => items.map(({ id }) => id).join(',');

const OPTIONS = {
  workloads: { type: 'string', short: 'w', default: idsOf(workloads) },
  systems: { type: 'string', short: 's', default: idsOf(systems) },
  rounds: { type: 'string', default: '3' },
  seconds: { type: 'string', default: '2' },
  json: { type: 'boolean' },
  'cpu-prof': { type: 'string' },
  help: { type: 'boolean', short: 'h' },
};

export const USAGE = `Usage: npm run bench -- [options]

  -w, --workloads LIST  ${OPTIONS.workloads.default}
  -s, --systems LIST    ${OPTIONS.systems.default}
      --rounds N        how often each system runs each workload (${OPTIONS.rounds.default})
      --seconds N       timed seconds of appends a round, after a warm-up of half that (${OPTIONS.seconds.default})
      --json            print the results as JSON, with every round's figures
      --cpu-prof DIR    write CPU profiles of the Turnlog server to DIR/<workload>/`;

function pick(items, list, option) {
  return [...new Set(list.toLowerCase().split(','))].map((id) => {
    const item = items.find((each) => each.id.toLowerCase() === id);
    if (!item) throw new Error(`--${option} takes some of ${idsOf(items)}, not "${id}".`);
    return item;
  });
}

export function parseOptions(args) {
  const { values } = parseArgs({ args, options: OPTIONS });
  const rounds = Number(values.rounds);
  const seconds = Number(values.seconds);
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error('--rounds takes a whole number from 1 up.');
  if (!Number.isFinite(seconds) || seconds <= 0) throw new Error('--seconds takes a number above 0.');
  return {
    workloads: pick(workloads, values.workloads, 'workloads'),
    systems: pick(systems, values.systems, 'systems'),
    rounds,
    seconds,
    json: values.json,
    profileDir: values['cpu-prof'] && resolve(values['cpu-prof']),
    help: values.help,
  };
}
