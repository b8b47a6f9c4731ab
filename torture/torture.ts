import { collectEvidence } from './evidence.js';
import { injectFaults } from './faults/inject.js';
import { Load } from './load/load.js';
import type { Options } from './options.js';
import { emptyRecord } from './record.js';
import { Site } from './site/site.js';

export async function torture(options: Options, folder: string) {
  const record = emptyRecord();
  const site = await Site.start(options, folder, record);
  const load = new Load(site, options.seed, record);
  await injectFaults(site, load, options, record);
  await load.finish();
  await collectEvidence(site, record);
  await site.stop();
  return record;
}
