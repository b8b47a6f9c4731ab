// Plain JavaScript, because the benchmark uses it too.
import { execFile, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { chown, mkdtemp, readFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';

const run = promisify(execFile);

// Debian keeps the server's programs off the PATH.
const DEBIAN = '/usr/lib/postgresql';
const debianBins = existsSync(DEBIAN)
  ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin'))
  : [];
export const POSTGRES_BIN = [...process.env.PATH.split(delimiter), ...debianBins].find((bin) =>
  existsSync(join(bin, 'initdb')),
);

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** PostgreSQL refuses to run as root. */
async function owner() {
  if (process.getuid?.() !== 0) return undefined;
  const id = async (flag) => Number((await run('id', [flag, 'nobody'])).stdout);
  return { uid: await id('-u'), gid: await id('-g') };
}

/** A throw-away PostgreSQL server on a free port of the loopback address. */
export class Cluster {
  constructor(folder, port, user) {
    this.folder = folder;
    this.port = port;
    this.user = user;
  }

  static async create() {
    const cluster = new Cluster(
      await mkdtemp(join(tmpdir(), 'turnlog-pg-')),
      await freePort(),
      await owner(),
    );
    if (cluster.user) await chown(cluster.folder, cluster.user.uid, cluster.user.gid);
    await cluster.tool(
      'initdb',
      '--auth=trust',
      '--username=turnlog',
      '--encoding=UTF8',
      '--no-locale',
      '--no-sync',
    );
    await cluster.start();
    return cluster;
  }

  get url() {
    return `postgres://turnlog@127.0.0.1:${this.port}/postgres`;
  }

  /** The id of the server's first process. */
  async pid() {
    return parseInt(await readFile(join(this.folder, 'data', 'postmaster.pid'), 'utf8'));
  }

  async start() {
    const options = `-p ${this.port} -h 127.0.0.1 -k '' -N 200`;
    await this.tool('pg_ctl', 'start', '--wait', '--log', join(this.folder, 'log'), '-o', options);
  }

  /** `fast` is a clean stop, and `immediate` a crash. */
  async stop(mode = 'immediate') {
    await this.tool('pg_ctl', 'stop', '--wait', '--mode', mode);
  }

  /** Synchronous, so that it can run as the process exits. */
  destroy() {
    spawnSync(...this.command('pg_ctl', 'stop', '--wait', '--mode', 'immediate'));
    rmSync(this.folder, { recursive: true, force: true });
  }

  tool(name, ...args) {
    return run(...this.command(name, ...args));
  }

  command(name, ...args) {
    const options = { cwd: this.folder, ...this.user };
    return [join(POSTGRES_BIN, name), [...args, '-D', join(this.folder, 'data')], options];
  }
}
