import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { Agent } from 'node:http';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { S3 } from '@aws-sdk/client-s3';
import { freePort } from '../../log/test/postgres/cluster.js';
import { WEED } from './weed.js';

const { TURNLOG_TEST_NO_SKIP, TURNLOG_TEST_MAY_SKIP_S3 } = process.env;
if (!WEED && TURNLOG_TEST_NO_SKIP && !TURNLOG_TEST_MAY_SKIP_S3)
  throw new Error('SeaweedFS (weed) is not installed, and no suite may be skipped.');

export const describeWithS3 = WEED ? describe : describe.skip;

const credentials = { accessKeyId: 'test-key', secretAccessKey: 'test-secret' };
const PARTS = ['master', 'volume', 'filer', 's3'];
const PORTS = PARTS.flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);

/** All that the client could otherwise look for in a profile, at a metadata address or at AWS. */
export const awsEnv = (endpoint: string) => ({
  AWS_ACCESS_KEY_ID: credentials.accessKeyId,
  AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
  AWS_SESSION_TOKEN: '',
  AWS_PROFILE: '',
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
  AWS_REGION: 'us-east-1',
  AWS_ENDPOINT_URL: endpoint,
  AWS_ENDPOINT_URL_S3: endpoint,
  AWS_EC2_METADATA_DISABLED: 'true',
});

/** A throw-away SeaweedFS on the loopback address, with the bucket `turnlog`. */
export class Seaweed {
  endpoint!: string;
  private folder!: string;
  private process!: ChildProcess;
  private sockets: string[] = [];

  async start() {
    this.folder = await mkdtemp(join(tmpdir(), 'turnlog-s3-'));
    const identity = {
      name: 'test',
      credentials: [{ accessKey: credentials.accessKeyId, secretKey: credentials.secretAccessKey }],
      actions: ['Admin', 'Read', 'Write', 'List'],
    };
    await writeFile(join(this.folder, 's3.json'), JSON.stringify({ identities: [identity] }));
    const ports = new Set<number>();
    while (ports.size < PORTS.length) ports.add(await freePort());
    const portOf = (name: string) => [...ports][PORTS.indexOf(name)];
    this.endpoint = `http://127.0.0.1:${portOf('s3.port')}`;

    // It has no option to put these elsewhere.
    this.sockets = PARTS.map((part) => `/tmp/seaweedfs-${part}-grpc-${portOf(`${part}.port.grpc`)}.sock`);

    const flags = {
      ...Object.fromEntries(PORTS.map((name) => [name, portOf(name)])),
      ip: '127.0.0.1',
      'ip.bind': '127.0.0.1',
      dir: this.folder,
      'master.telemetry': false,
      'master.peers': 'none',
      'master.volumeSizeLimitMB': 64,
      'volume.max': 32,
      'filer.localSocket': join(this.folder, 'filer.sock'),
      s3: true,
      's3.config': join(this.folder, 's3.json'),
      's3.ip.bind': '127.0.0.1',
      's3.localSocket': join(this.folder, 's3.sock'),
      's3.port.iceberg': 0,
    };
    const args = Object.entries(flags).map(([name, value]) => `-${name}=${value}`);
    this.process = spawn(WEED!, [`-logdir=${this.folder}`, 'server', ...args], {
      cwd: this.folder,
      stdio: 'ignore',
    });
    Object.assign(process.env, awsEnv(this.endpoint), {
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    });
    await this.createBucket();
  }

  async destroy() {
    if (this.process.kill('SIGKILL')) await once(this.process, 'exit');
    for (const path of [this.folder, ...this.sockets]) await rm(path, { recursive: true, force: true });
  }

  private async createBucket() {
    const s3 = new S3({
      endpoint: this.endpoint,
      forcePathStyle: true,
      maxAttempts: 1,
      requestHandler: { httpAgent: new Agent(), socketTimeout: 20_000 },
    });
    for (let attempt = 0; ; attempt++) {
      try {
        return await s3.createBucket({ Bucket: 'turnlog' });
      } catch (error) {
        if (attempt === 400 || this.process.exitCode !== null) throw error;
        await sleep(100);
      }
    }
  }
}
