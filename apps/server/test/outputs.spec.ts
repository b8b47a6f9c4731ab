import { createHash } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Turnlog } from '@turnlog/sdk';
import { expectRefusal, expectStatus, useServer } from './support/api.js';
import { HELD_STILL, type HeldLease, ManualWorker } from './support/manual-worker.js';
import { sqlite, readModelStores } from './support/stores.js';

const sha256 = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');
const BYTES = { 'content-type': 'application/octet-stream' };

describe.each(readModelStores)('files on $name', (store) => {
  const api = useServer(store, HELD_STILL);
  const worker = new ManualWorker([api]);

  const put = (lease: HeldLease, content: string, kind = 'files', hash = sha256(content)) =>
    api.request('PUT', `${lease.path}/blobs/${kind}/${hash}`, content, BYTES);

  async function upload(lease: HeldLease, content: string, kind?: string) {
    expectStatus(await put(lease, content, kind), 204);
    return sha256(content);
  }

  /** A number stands for an output of that size that is too large to upload. */
  async function manifest(lease: HeldLease, files: Record<string, string | number>) {
    let lines = '';
    for (const [path, content] of Object.entries(files)) {
      const stored =
        typeof content === 'number'
          ? { bytes: content, blobs: [] }
          : { bytes: Buffer.byteLength(content), blobs: [await upload(lease, content)] };
      lines += `${JSON.stringify({ type: 'file', path: `workspace/${path}`, mode: 0o644, ...stored })}\n`;
    }
    return upload(lease, lines);
  }

  async function held() {
    const session = await api.startSession();
    const lease = await worker.run(session);
    let turn = 1;
    const checkpoint = async (files: Record<string, string | number>) => {
      await lease.end({ checkpoint_manifest: await manifest(lease, files) });
      await api.send(session, 'more');
      await lease.start(String(++turn));
    };
    return { session, lease, checkpoint };
  }

  async function outputsUsage() {
    const password = (await readFile(join(api.server.dataDir, 'owner.password'), 'utf8')).trim();
    const { token } = (await api.post('/v1/auth/login', { email: 'owner@localhost', password })).body;
    return async () => (await api.get('/v1/limits', { authorization: `Bearer ${token}` })).body.usage.outputs;
  }

  it('counts an inherited output once and an omitted one not at all, and less after pruning', async () => {
    const usage = await outputsUsage();
    const { session, checkpoint } = await held();
    await checkpoint({ 'src/main.c': 'no output' });
    expect(await usage()).toEqual({ used_bytes: 0, updated_at: null, complete: true });

    await checkpoint({ 'out/a': '12345', 'out/huge': 2 ** 27 });
    const first = await usage();
    expect(first).toEqual({ used_bytes: 5, updated_at: expect.any(String), complete: true });
    await checkpoint({ 'out/a': '12345' });
    expect(await usage()).toEqual(first);

    const used = [];
    for (let turn = 0; turn < 3; turn++) {
      expectStatus(await api.get(`${session.v1}/blobs/${sha256('12345')}`), 200);
      await checkpoint({ 'out/a': '123' });
      used.push((await usage()).used_bytes);
    }
    expect(used).toEqual([8, 8, 3]);
    expectRefusal(await api.get(`${session.v1}/blobs/${sha256('12345')}`), 404, 'NOT_FOUND');
    const { url, key } = api.server;
    expect((await new Turnlog({ url, key }).projections.check()).differences).toEqual([]);
  });

  it('lists and serves the outputs as downloads, and no other file', async () => {
    const { session, checkpoint } = await held();
    expect(await api.read(`${session.v1}/outputs`)).toEqual({ items: [] });
    const name = `${'deep/'.repeat(60)}résumé "1" 100%?#.html`;
    await checkpoint({ [`out/${name}`]: '<script>', 'out/empty': '', 'out/huge': 2 ** 27, '.env': 'secret' });

    expect((await api.read(`${session.v1}/outputs`)).items).toEqual([
      { path: name, bytes: 8, sha256: sha256('<script>'), omitted: false },
      { path: 'empty', bytes: 0, sha256: sha256(''), omitted: false },
      { path: 'huge', bytes: 2 ** 27, sha256: null, omitted: true },
    ]);
    const download = await api.get(`${session.v1}/outputs/${encodeURIComponent(name)}`);
    expect([download.text, Object.fromEntries(download.headers)]).toMatchObject([
      '<script>',
      {
        'content-type': BYTES['content-type'],
        'content-disposition': expect.stringMatching(/^attachment; /),
      },
    ]);
    expect(await api.get(`${session.v1}/outputs/empty`)).toMatchObject({ status: 200, text: '' });
    expectRefusal(await api.get(`${session.v1}/outputs/huge`), 404, 'NOT_FOUND', 'was not stored');
    for (const path of ['outputs/..%2F.env', `blobs/${sha256('secret')}`, 'blobs/..%2F..'])
      expectRefusal(await api.get(`${session.v1}/${path}`), 404, 'NOT_FOUND');
    const other = await api.openSession();
    expectRefusal(await api.get(`${other.v1}/blobs/${sha256('<script>')}`), 404, 'NOT_FOUND');
  });

  it('refuses wrong bytes, and a checkpoint that could not be restored', async () => {
    const { session, lease } = await held();
    expectRefusal(await put(lease, 'x'.repeat(300_000), 'files', sha256('other')), 400, 'BLOB_MISMATCH');
    expectRefusal(await put(lease, 'x', 'files', '..%2F..%2Fx'), 400, 'VALIDATION_FAILED', 'sha256');
    expectRefusal(await api.post('/v1/sessions', '{}', BYTES), 415, 'UNSUPPORTED_MEDIA_TYPE');
    const entry = { type: 'file', path: 'workspace/out/a', bytes: 5, blobs: [sha256('other')] };
    for (const [checkpoint_manifest, cause] of [
      [sha256('never sent'), 'has not been uploaded'],
      [await upload(lease, 'no manifest'), 'line 1'],
      [await upload(lease, JSON.stringify(entry)), sha256('other')],
      [await upload(lease, JSON.stringify({ ...entry, blobs: [await upload(lease, 'x')] })), 'another size'],
    ]) {
      const answer = await lease.post('turns/1/end', { status: 'completed', checkpoint_manifest });
      expectRefusal(answer, 400, 'VALIDATION_FAILED', cause);
    }
    expect(await api.read(session.v1)).toMatchObject({ status: 'running', checkpoint_revision: null });
    await lease.end();
    await lease.release();
    expectRefusal(await put(lease, 'late'), 409, 'LEASE_LOST');
  });

  it('shows a checkpoint that could not be taken until a later turn completes', async () => {
    const { session, lease } = await held();
    await lease.end({ checkpoint_failure: 'disk full' });
    expect((await api.read(session.v1)).attention).toEqual({
      code: 'CONTEXT_GAP',
      reason: 'checkpoint_failed',
    });
    await api.send(session, 'again');
    await lease.start('2');
    await lease.end({ usage: { model: 'unpriced', input_tokens: 1, output_tokens: 1, cost_usd: '0.25' } });
    expect((await api.read(session.v1)).attention).toBeNull();
    expect((await api.read(`${session.v1}/usage`)).cost.amount_usd).toBe('0.25');
  });

  if (store !== sqlite) return;

  it('never serves a damaged blob whole', async () => {
    const { session, lease } = await held();
    const hash = await upload(lease, 'right', 'events');
    expect((await api.get(`${session.v1}/blobs/${hash.toUpperCase()}`)).text).toBe('right');
    await writeFile(join(api.server.dataDir, 'blobs', session.id, 'events', hash), 'wrong');
    expectRefusal(await api.get(`${session.v1}/blobs/${hash}`), 503, 'STORE_UNAVAILABLE');
  });
});
