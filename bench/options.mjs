import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { stores } from './stores/index.mjs';
import { systems } from './systems/index.mjs';
import { workloads } from './workloads/index.mjs';

const idsOf = (items) => items.map(({ id }) => id).join(',');

const OPTIONS = {
  workloads: { type: 'string', short: 'w', default: idsOf(workloads) },
  store: { type: 'string', default: idsOf(stores) },
  systems: { type: 'string', short: 's', default: idsOf(systems) },
  rounds: { type: 'string', default: '3' },
  seconds: { type: 'string', default: '2' },
  events: { type: 'string', default: '1000000' },
  json: { type: 'boolean' },
  'cpu-prof': { type: 'string' },
  help: { type: 'boolean', short: 'h' },
};

export const USAGE = `Usage: npm run bench -- [options]

  -w, --workloads LIST  ${OPTIONS.workloads.default}
      --store LIST      ${OPTIONS.store.default}; a system is compared with the peers on its store
  -s, --systems LIST    ${OPTIONS.systems.default}
      --rounds N        how often each system runs each workload (${OPTIONS.rounds.default})
      --seconds N       timed seconds of appends or turns a round, after a warm-up of half that (${OPTIONS.seconds.default})
      --events N        the events in the log that W6 rebuilds and W6a exports (${OPTIONS.events.default})
      --json            print the results as JSON, with every round's figures
      --cpu-prof DIR    write CPU profiles of Turnlog's server and worker to DIR/<workload>/`;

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
  const events = Number(values.events);
  if (!Number.isInteger(events) || events < 1) throw new Error('--events takes a whole number from 1 up.');
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error('--rounds takes a whole number from 1 up.');
  if (!Number.isFinite(seconds) || seconds <= 0) throw new Error('--seconds takes a number above 0.');
  const options = {
    workloads: pick(workloads, values.workloads, 'workloads'),
    stores: pick(stores, values.store, 'store'),
    systems: pick(systems, values.systems, 'systems'),
    rounds,
    seconds,
    events,
    json: values.json,
    profileDir: values['cpu-prof'] && resolve(values['cpu-prof']),
    help: values.help,
  };
  if (!options.systems.some(({ store }) => options.stores.includes(store)))
    throw new Error('None of these systems runs on that store.');
  return options;
}
