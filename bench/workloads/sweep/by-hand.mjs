// The sweep as a worker. Each step goes through `time`, which may as well just run it.
import { hash } from 'node:crypto';
import { text as textOf } from 'node:stream/consumers';
import { PROFILE } from './installations.mjs';

export const NEVER = new AbortController().signal;
export const OUTPUT = { path: 'result.txt', text: 'The result.\n' };
export const PERMISSION = { kind: 'permission', tool: 'Bash', input: { command: 'ls' } };

const untimed = (action) => action();

/** A new session whose first turn runs. `next()` numbers the next write of that turn. */
export async function startTurn({ sdk, worker, time = untimed }) {
  const message = 'By hand.';
  const { session_id: id } = await time(() => sdk.sessions.create({ message, profile_id: PROFILE }), {
    turn_id: '1',
  });
  const claim = { worker_id: 'sweep', profiles: [PROFILE], max: 1, wait: 10 };
  const {
    items: [lease],
  } = await time(() => worker.claim(claim, NEVER), { items: { 0: { session_id: id } } });
  await time(() => worker.startTurn(lease, '1'), { message });
  let batch = 0;
  return { id, lease, next: () => ({ turn_id: '1', batch: ++batch }) };
}

/** Uploads a checkpoint that holds `OUTPUT`, and gives the hashes of the file and of the manifest. */
export async function uploadOutput({ worker, time = untimed }, lease) {
  async function upload(text) {
    const sha256 = hash('sha256', text);
    const body = ReadableStream.from([Buffer.from(text)]);
    await time(() => worker.putBlob(lease, { kind: 'files', sha256 }, text.length, body, NEVER));
    return sha256;
  }
  const file = await upload(OUTPUT.text);
  const entries = [
    ...['workspace', 'workspace/out'].map((path) => ({ type: 'folder', path, mode: 0o755 })),
    {
      type: 'file',
      path: `workspace/out/${OUTPUT.path}`,
      mode: 0o644,
      bytes: OUTPUT.text.length,
      blobs: [file],
    },
  ];
  return { file, manifest: await upload(entries.map((entry) => `${JSON.stringify(entry)}\n`).join('')) };
}

/** Uploads small blobs at the same moment, so that they share a request, and downloads them so. */
export async function carryPack({ worker, time }, lease) {
  const texts = Array.from({ length: 100 }, (_, at) => `File ${at}\n`);
  const withEach = (call) =>
    Promise.all(texts.map((each) => call({ kind: 'files', sha256: hash('sha256', each) }, each)));
  const put = (blob, each) =>
    worker.putBlob(lease, blob, each.length, ReadableStream.from([Buffer.from(each)]), NEVER);
  await time(() => withEach(put), { length: texts.length });
  await time(() => withEach(async (blob) => textOf(await worker.getBlob(lease, blob, NEVER))), texts);
}

/** Waits until the holder of the lease is to do `action`. */
export async function awaitOrder({ worker }, lease, action) {
  const signal = AbortSignal.timeout(20_000);
  for (let order; order?.action !== action;)
    order = await worker.nextOrder(lease, { known: order?.tag, wait: 10 }, signal);
}
