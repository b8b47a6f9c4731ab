// A worker whose agent only writes and checks files. Every lease gets a new root, as on another host.
import { createHash, randomBytes } from 'node:crypto';
import { appendFileSync, createReadStream, mkdirSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { runWorker, SessionFolder } from '../dist/libs/worker/src/index.js';

const [dataDir] = process.argv.slice(2);
const FILES_A_FOLDER = 50;
const PIECE_BYTES = 64 * 1024;

const acts = {
  async write(workspace, { files, bytes }) {
    for (let n = 0; n < files; n++) {
      const folder = join(workspace, String(Math.floor(n / FILES_A_FOLDER)));
      mkdirSync(folder, { recursive: true });
      for (let left = bytes; left > 0; left -= PIECE_BYTES)
        await appendFile(join(folder, String(n)), randomBytes(Math.min(left, PIECE_BYTES)));
    }
  },
  change: (workspace) => appendFileSync(join(workspace, '0/0'), 'more'),
  async digest(workspace) {
    const hash = createHash('sha256');
    for (const folder of readdirSync(workspace).toSorted()) {
      for (const name of readdirSync(join(workspace, folder)).toSorted()) {
        hash.update(`${folder}/${name}`);
        for await (const piece of createReadStream(join(workspace, folder, name))) hash.update(piece);
      }
    }
    return hash.digest('hex');
  },
};

await runWorker({
  key: readFileSync(join(dataDir, 'owner.key'), 'utf8').trim(),
  agent: {
    async open(session) {
      const start = performance.now();
      const folder = await SessionFolder.open(mkdtempSync(join(dataDir, 'root-')), session);
      return { folder, restoreMs: folder.wasRestored ? performance.now() - start : undefined };
    },
    async runTurn({ message, emit }, { folder, restoreMs }) {
      const { act, ...options } = JSON.parse(message);
      const result = await acts[act](folder.workspace, options);
      void emit('returned', { result, restoreMs, at: Date.now() });
    },
    checkpoint: async ({ folder }) => ({ manifest: await folder.checkpoint() }),
    close: ({ folder }) => folder.close(),
  },
});
