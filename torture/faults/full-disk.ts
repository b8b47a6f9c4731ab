import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { canLimitFiles, limitFiles } from '../../apps/server/test/support/file-limit.js';
import type { Cluster } from '../../libs/log/test/postgres/cluster.js';
import type { Supervised } from '../site/process.js';
import type { Site } from '../site/site.js';
import type { Fault } from './fault.js';
import { bringUp } from './stores.js';

const kind = 'full disk';

const underServer = (server: Supervised): Fault => ({
  kind,
  target: server.name,
  async run(last) {
    limitFiles(server.pid, 0);
    await last();
    limitFiles(server.pid, 'unlimited');
  },
});

/** PostgreSQL panics when it cannot write its WAL, and cannot recover until there is room. */
const underPostgres = (cluster: Cluster): Fault => ({
  kind,
  target: 'PostgreSQL',
  async run(last) {
    const first = await cluster.pid();
    limitFiles(first, 0, cluster.user);
    const { stdout } = await promisify(execFile)('pgrep', ['--parent', String(first)]);
    for (const child of stdout.trim().split('\n')) limitFiles(Number(child), 0, cluster.user);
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
