import { setTimeout as sleep } from 'node:timers/promises';
import { Caller } from '../load/caller.js';
import type { Load } from '../load/load.js';
import type { Options } from '../options.js';
import { eventually } from '../patience.js';
import { Random } from '../random.js';
import type { RunRecord } from '../record.js';
import type { Site } from '../site/site.js';
import { planFaults } from './plan.js';

const FAULTS_IN_A_ROUND = 6;

/** After each round everything must work again by itself. Otherwise a later restart would hide what was stuck. */
export async function injectFaults(site: Site, load: Load, { seed, faults }: Options, record: RunRecord) {
  const caller = new Caller(site, new Random(seed, 'operator'), record);
  const plan = planFaults(site, caller, new Random(seed, 'faults'), faults);

  async function recover() {
    const when = `after ${record.faults.length} faults`;
    for (const node of site.nodes) {
      const isReady = async () => (await caller.attempt({ path: '/readyz' }, node))?.status === 200;
      if (!(await eventually(isReady))) record.stuck.push(`${node.name} did not get ready ${when}.`);
    }
    if (!(await load.goesOn())) record.stuck.push(`Writes and turns did not go on ${when}.`);
  }

  await recover();
  while (plan.length > 0 && record.stuck.length === 0) {
    const active = new Map<string, Promise<unknown>>();
    for (const { fault, afterMs, lastsMs } of plan.splice(0, FAULTS_IN_A_ROUND)) {
      const { kind, target } = fault;
      await active.get(target);
      await sleep(afterMs);
      record.faults.push({ kind, target, at: new Date().toISOString() });
      site.activeFaults.add(fault);
      active.set(
        target,
        fault.run(() => sleep(lastsMs)).finally(() => site.activeFaults.delete(fault)),
      );
    }
    await Promise.all(active.values());
    await recover();
    console.error(`${record.faults.length} of ${faults} faults`);
  }

  const isRebuilt = async () =>
    (await caller.read('/v1/projections'))?.generations.every(({ role }) => role !== 'building');
  if (!(await eventually(isRebuilt))) record.stuck.push('A reproject did not finish.');
}
