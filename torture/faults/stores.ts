import type { EsdbDouble } from '../../libs/log/test/esdb/double.js';
import type { Cluster } from '../../libs/log/test/postgres/cluster.js';
import { eventually } from '../patience.js';
import type { Fault } from './fault.js';

/** While a store was down, some connection may have been given its port for a moment. */
export async function bringUp(start: () => Promise<unknown>) {
  let failure: unknown;
  const attempt = () =>
    start().then(
      () => true,
      (error) => void (failure = error),
    );
  if (!(await eventually(attempt, 500))) throw failure;
}

export function postgresFaults(cluster: Cluster): Fault[] {
  const restart = (kind: string, mode: string): Fault => ({
    kind,
    target: 'PostgreSQL',
    async run() {
      await cluster.stop(mode);
      await bringUp(() => cluster.start());
    },
  });
  return [restart('PostgreSQL: crash', 'immediate'), restart('PostgreSQL: clean restart', 'fast')];
}

export function esdbFaults(esdb: EsdbDouble): Fault[] {
  const target = 'EventStoreDB';
  return [
    {
      kind: 'EventStoreDB: down',
      target,
      async run(last) {
        esdb.down();
        await last();
        await bringUp(() => esdb.up());
      },
    },
    {
      kind: 'EventStoreDB: append answers lost',
      target,
      async run(last) {
        const some = ['reply is an error', 'reply is an error', 'times out unstored'] as const;
        esdb.appendFaults.push('reply never comes', ...Array(10).fill(some).flat());
        await last();
        esdb.appendFaults.length = 0;
      },
    },
  ];
}
