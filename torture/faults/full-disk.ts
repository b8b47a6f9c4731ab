import { canLimitFiles, limitFiles } from '../../apps/server/test/support/file-limit.js';
import type { Cluster } from '../../libs/log/test/postgres/cluster.js';
import { query } from '../../libs/log/test/postgres/query.js';
import type { Supervised } from '../site/process.js';
import type { Site } from '../site/site.js';
import type { Fault } from './fault.js';
import { bringUp } from './stores.js';

const kind = 'full disk';

const underServer = (server: Supervised): Fault => ({
  kind,
  target: server.name,
  async run(last) {
    const { pid } = server;
    // A server that has crashed is on record already.
    if (!pid) return;
    limitFiles(pid, 0);
    await last();
    limitFiles(pid, 'unlimited');
  },
});

/** PostgreSQL panics when it cannot write its WAL, and cannot recover until there is room. */
const underPostgres = (cluster: Cluster): Fault => ({
  kind,
  target: 'PostgreSQL',
  async run(last) {
    const children = await query(cluster.url, 'SELECT pid FROM pg_stat_activity');
    for (const pid of [await cluster.pid(), ...children.map((child) => child.pid)])
      limitFiles(pid, 0, cluster.user);
    await last();
    // It may have given up by itself.
    await cluster.stop().catch(() => {});
    await bringUp(() => cluster.start());
  },
});

export function fullDiskFaults({ cluster, nodes }: Site): Fault[] {
  if (canLimitFiles) return [cluster ? underPostgres(cluster) : underServer(nodes[0].process)];
  console.log('There is no prlimit here, so no disk will be full.');
  return [];
}
