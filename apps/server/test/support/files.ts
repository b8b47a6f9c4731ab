import { createHash } from 'node:crypto';
import { type Api, expectStatus, type SessionPaths } from './api.js';
import { ManualWorker } from './manual-worker.js';

export const sha256 = (content: string) => createHash('sha256').update(content).digest('hex');

export const LARGE_RESULT = Array.from({ length: 300_000 }, (_, line) => `${line}\n`).join('');
export const reportOf = (turn: number) => `report ${turn}`;

/** Runs four turns that each change an output, so the first checkpoint is pruned. The first has a large result. */
export async function storeFiles(api: Api) {
  const session = await api.startSession();
  const lease = await new ManualWorker([api]).claim(session);
  const upload = async (kind: string, content: string) => {
    const path = `${lease.path}/blobs/${kind}/${sha256(content)}`;
    expectStatus(
      await api.request('PUT', path, content, { 'content-type': 'application/octet-stream' }),
      204,
    );
    return { sha256: sha256(content), bytes: content.length };
  };
  const entry = async (path: string, content: string) => {
    const blobs = [(await upload('files', content)).sha256];
    return `${JSON.stringify({ type: 'file', path, mode: 0o644, bytes: content.length, blobs })}\n`;
  };

  for (const turn of [1, 2, 3, 4]) {
    if (turn > 1) await api.send(session, 'more');
    await lease.start(String(turn));
    if (turn === 1) {
      const payload = {
        tool_use_id: 'a',
        is_error: false,
        text: '0',
        blob: await upload('events', LARGE_RESULT),
      };
      await lease.write({ type: 'tool_result', payload });
    }
    const manifest =
      (await entry('workspace/out/report', reportOf(turn))) + (await entry('workspace/empty', ''));
    await lease.end({ checkpoint_manifest: (await upload('files', manifest)).sha256 });
  }
  await lease.release();
  return session;
}

export async function expectFiles(api: Api, { v1 }: SessionPaths) {
  expect((await api.get(`${v1}/outputs/report`)).text).toBe(reportOf(4));
  for (const content of [reportOf(2), LARGE_RESULT])
    expect(sha256((await api.get(`${v1}/blobs/${sha256(content)}`)).text)).toBe(sha256(content));
}
