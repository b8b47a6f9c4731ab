import type { Caller } from '../load/caller.js';
import type { Random } from '../random.js';
import { LEASE_SECONDS, type Site } from '../site/site.js';
import type { Fault } from './fault.js';
import { fullDiskFaults } from './full-disk.js';
import { clientLinkFaults, databaseLinkFaults } from './network.js';
import { processFaults } from './processes.js';
import { esdbFaults, postgresFaults } from './stores.js';

const reproject = (caller: Caller): Fault => ({
  kind: 'reproject',
  target: 'read models',
  isHarmless: true,
  run: () => caller.insist({ method: 'POST', path: '/v1/projections/reproject' }),
});

function possibleFaults(site: Site, caller: Caller): Fault[] {
  const { nodes, workers, cluster, esdb } = site;
  return [
    ...nodes.flatMap((node) => processFaults('server', node.process)),
    ...workers.flatMap((worker) => processFaults('worker', worker)),
    ...nodes.flatMap(clientLinkFaults),
    ...nodes.flatMap((node) => databaseLinkFaults(node, !esdb)),
    ...(cluster ? postgresFaults(cluster) : []),
    ...(esdb ? esdbFaults(esdb) : []),
    ...fullDiskFaults(site),
    reproject(caller),
  ];
}

/** Kinds are dealt like cards, so that each comes once before any comes again. About half outlast a lease. */
export function planFaults(site: Site, caller: Caller, random: Random, count: number) {
  const possible = possibleFaults(site, caller);
  const kinds = [...new Set(possible.map(({ kind }) => kind))];
  const dealt: string[] = [];
  while (dealt.length < count) dealt.push(...random.shuffled(kinds));
  return dealt.slice(0, count).map((kind) => ({
    fault: random.pick(possible.filter((each) => each.kind === kind)),
    afterMs: random.between(0, 1000),
    lastsMs: random.between(200, 2 * LEASE_SECONDS * 1000),
  }));
}
