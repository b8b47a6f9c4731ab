import { splitLine } from '../../apps/server/test/support/chain.js';
import type { RunRecord } from '../record.js';

/** Every stored event, with its `line` and its `payloadText`, grouped by a key. */
export function eventsBy(log: RunRecord['log'], keyOf: (event) => string) {
  const groups = new Map<string, any[]>();
  for (const line of Object.values(log).flat()) {
    const event = { ...JSON.parse(line), line, payloadText: splitLine(line).payload };
    const key = keyOf(event);
    if (groups.has(key)) groups.get(key).push(event);
    else groups.set(key, [event]);
  }
  return groups;
}
