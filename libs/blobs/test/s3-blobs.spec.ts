import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { parseS3Url, S3Blobs } from '@turnlog/blobs';
import { startCli } from '../../../apps/cli/test/run.js';
import { Api } from '../../../apps/server/test/support/api.js';
import { expectFiles, storeFiles } from '../../../apps/server/test/support/files.js';
import { HELD_STILL } from '../../../apps/server/test/support/manual-worker.js';
import { failedStart, newDataDir, TestServer } from '../../../apps/server/test/support/server.js';
import { sqlite } from '../../../apps/server/test/support/stores.js';
import { all, blobStoreContract, newSpace, sha256 } from './blob-store-contract.js';
import { awsEnv, describeWithS3, Seaweed } from './seaweed.js';

describeWithS3('blobs on S3', () => {
  const seaweed = new Seaweed();
  let blobs: S3Blobs;

  /** Answers the first request, and of the others at most the start of a download. */
  const freezing = createServer((request, response) => {
    if (request.url!.includes('max-keys=1')) response.end('<ListBucketResult></ListBucketResult>');
    if (request.url!.includes(sha256('half'))) response.writeHead(200, { 'content-length': 4 }).write('ha');
  });
  const frozen = () =>
    S3Blobs.open(
      parseS3Url(`s3://turnlog?endpoint=http://127.0.0.1:${(freezing.address() as AddressInfo).port}`),
      700,
    );

  beforeAll(async () => {
    await once(freezing.listen(0, '127.0.0.1'), 'listening');
    await seaweed.start();
    blobs = await S3Blobs.open(
      parseS3Url(`s3://turnlog/a b/c?endpoint=${seaweed.endpoint}&region=us-east-1`),
    );
  });
  afterAll(async () => {
    freezing.close().closeAllConnections();
    await blobs?.close();
    await seaweed.destroy();
  });

  blobStoreContract({ blobs: () => blobs, broken: frozen });

  it('fails a download that stalls', async () => {
    const store = await frozen();
    const { body } = (await store.get(newSpace(), sha256('half')))!;
    await expect(buffer(body)).rejects.toThrow('timed out');
    await store.close();
  });

  it('serves a server, and its backup', async () => {
    const env = { ...awsEnv(seaweed.endpoint), TURNLOG_BLOB_URL: 's3://turnlog/server' };
    const api = new Api();
    api.server = await TestServer.start(sqlite, { ...HELD_STILL, env });
    try {
      const session = await storeFiles(api);
      await expectFiles(api, session);
      const { dataDir } = api.server;
      const moved = { ...env, TURNLOG_BLOB_URL: 's3://turnlog/restored' };
      for (const [command, settings] of [
        ['backup', env],
        ['restore', moved],
      ] as const) {
        const data = command === 'backup' ? dataDir : `${dataDir}/restored`;
        const done = await startCli([command, `${dataDir}/backup.tar`, '--data', data], settings).done;
        expect(done).toMatchObject({ code: 0, stderr: '' });
      }
      const restored = await S3Blobs.open(parseS3Url(moved.TURNLOG_BLOB_URL));
      expect(await all(restored.sessionIds()).finally(() => restored.close())).toEqual([session.id]);
    } finally {
      await api.server.destroy();
    }
  });

  it.each([
    ['a missing bucket', { TURNLOG_BLOB_URL: 's3://none' }, 'bucket does not exist'],
    ['a wrong secret', { TURNLOG_BLOB_URL: 's3://turnlog', AWS_SECRET_ACCESS_KEY: 'hunter2' }, 'signature'],
  ])('stops the start at %s', async (_, env, cause) => {
    const dataDir = await newDataDir();
    const { status, lines } = await failedStart(dataDir, { ...awsEnv(seaweed.endpoint), ...env });
    await rm(dataDir, { recursive: true });
    expect([status, lines]).toEqual([
      1,
      [expect.stringMatching(`TURNLOG_BLOB_URL cannot be used: .*${cause}`)],
    ]);
    expect(lines[0]).not.toContain('hunter2');
  });
});
