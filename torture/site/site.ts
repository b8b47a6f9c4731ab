import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { BIN } from '../../apps/server/test/support/server.js';
import { EsdbDouble } from '../../libs/log/test/esdb/double.js';
import { Cluster } from '../../libs/log/test/postgres/cluster.js';
import { Proxy } from '../../libs/log/test/postgres/proxy.js';
import type { Fault } from '../faults/fault.js';
import type { Options } from '../options.js';
import { Random } from '../random.js';
import type { RunRecord } from '../record.js';
import { Supervised } from './process.js';
import { Relay } from './relay.js';

export const LEASE_SECONDS = 2;
const DRAIN_SECONDS = '1';

export interface Node {
  name: string;
  process: Supervised;
  /** Between it and all who call it. */
  relay: Relay;
  /** Between it and PostgreSQL. */
  proxy?: Proxy;
}

/** One installation, all on the loopback address: its stores, its nodes, and two workers behind a balancer. */
export class Site {
  readonly key = randomUUID();
  readonly nodes: Node[] = [];
  readonly workers: Supervised[] = [];
  readonly turnsFile: string;
  readonly activeFaults = new Set<Fault>();
  cluster?: Cluster;
  esdb?: EsdbDouble;

  private constructor(
    readonly folder: string,
    private readonly record: RunRecord,
  ) {
    this.turnsFile = join(folder, 'begun-turns.ndjson');
  }

  static async start({ store, seed }: Options, folder: string, record: RunRecord) {
    const site = new Site(folder, record);
    await writeFile(site.turnsFile, '');
    if (store !== 'sqlite') {
      const cluster = (site.cluster = await Cluster.create());
      process.on('exit', () => cluster.destroy());
    }
    if (store === 'eventstoredb') site.esdb = await EsdbDouble.start();

    for (const name of site.cluster ? ['node-1', 'node-2'] : ['node-1']) await site.addNode(name);
    const random = new Random(seed, 'balancer');
    const balancer = await Relay.to(() => random.pick(site.nodes).relay.url);
    for (const name of ['worker-1', 'worker-2']) site.addWorker(name, balancer.url);
    await Promise.all(site.processes.map((each) => each.start()));
    return site;
  }

  async stop() {
    await Promise.all(this.processes.map((each) => each.stop('SIGKILL')));
  }

  private get processes() {
    return [...this.nodes.map((node) => node.process), ...this.workers];
  }

  private async addNode(name: string) {
    const proxy = this.cluster && (await Proxy.to(this.cluster.url));
    const program = {
      name,
      args: [BIN, 'serve', '--data', join(this.folder, name), '--port', '0', '--no-worker'],
      env: {
        TURNLOG_OWNER_KEY: this.key,
        TURNLOG_LEASE_SECONDS: String(LEASE_SECONDS),
        TURNLOG_DRAIN_SECONDS: DRAIN_SECONDS,
        ...(proxy && { TURNLOG_LOG_URL: this.esdb?.url ?? proxy.url, TURNLOG_DATABASE_URL: proxy.url }),
      },
      greeting: /listening on (http:[\w/.:]+)/,
    };
    const server = new Supervised(program, this.folder, this.record);
    const relay = await Relay.to(
      () => server.greeting?.[1],
      (answer) =>
        this.record.surprises.push(`${name} answered ${answer.replaceAll('\r\n', ' ').slice(0, 600)}`),
    );
    this.nodes.push({ name, process: server, relay, proxy });
  }

  private addWorker(name: string, url: string) {
    const program = {
      name,
      args: ['torture/site/agent.mjs', this.turnsFile],
      env: { TURNLOG_URL: url, TURNLOG_KEY: this.key, TURNLOG_DRAIN_SECONDS: DRAIN_SECONDS },
      greeting: /connected/,
    };
    this.workers.push(new Supervised(program, this.folder, this.record));
  }
}
