import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { createParser } from 'eventsource-parser';
import { median } from '../statistics.mjs';
import { memoryTargetFor } from '../targets.mjs';

const WORKER = fileURLToPath(new URL('../folder-worker.mjs', import.meta.url));
const PATIENCE_MS = 300_000;
const CHANGES = 5;
const ONE_CHANGED = 'a checkpoint with one file changed, median ms';

/** A session of the agent in folder-worker.mjs. */
class FolderSession extends EventEmitter {
  #returned;

  constructor(server) {
    super();
    this.server = server;
  }

  /** Gives what the agent said, and the time from its return until the client has `turn.ended`. */
  async turn(order) {
    const { api, connection } = this.server;
    const message = JSON.stringify(order);
    const [[ended]] = await Promise.all([
      this.#next('turn.ended'),
      this.session ? api.sendMessage(connection, this.session, message) : this.#open(message),
    ]);
    assert.equal(ended.status, 'completed', JSON.stringify(ended));
    return { ...this.#returned, checkpointMs: Date.now() - this.#returned.at };
  }

  /** Moves the session to a new root, and checks that its files came along. Gives the restore's time. */
  async move() {
    const before = await this.turn({ act: 'digest' });
    await this.#control('pause', 'paused');
    await this.#control('resume', 'active');
    const after = await this.turn({ act: 'digest' });
    assert.equal(after.result, before.result, 'The restored files are not those that were written.');
    assert.ok(after.restoreMs, 'The session was not restored.');
    return after.restoreMs;
  }

  async #control(route, state) {
    const { api, connection } = this.server;
    const path = `/v1/sessions/${this.session.id}`;
    const read = () => api.call(connection, 'GET', path, 200);
    await api.call(connection, 'POST', `${path}/${route}`, 202, {
      expected_revision: (await read()).revision,
    });
    for (
      const deadline = Date.now() + PATIENCE_MS;
      (await read()).admission_state !== state;
      await sleep(100)
    )
      assert.ok(Date.now() < deadline, `The session did not become ${state}.`);
  }

  #next(type) {
    return once(this, type, { signal: AbortSignal.timeout(PATIENCE_MS) });
  }

  async #open(message) {
    const { api, connection } = this.server;
    this.session = await api.createWithMessage(connection, message);
    const parser = createParser({
      onEvent: ({ data }) => {
        const { type, payload } = JSON.parse(data);
        if (type === 'returned') this.#returned = payload;
        this.emit(type, payload);
      },
    });
    await this.server.connect().follow(api.live.request(this.session), {
      onPart: (part) => parser.feed(part.toString()),
      onError: (error) => this.emit('error', error),
    });
  }
}

async function measureManyFiles(server, { scaled }) {
  const session = new FolderSession(server);
  const first = await session.turn({ act: 'write', files: scaled(10_000), bytes: 4096 });
  const changed = [];
  while (changed.length < CHANGES) changed.push((await session.turn({ act: 'change' })).checkpointMs);
  return {
    'the first checkpoint, ms': first.checkpointMs,
    [ONE_CHANGED]: median(changed),
    'a restore on a new root, ms': await session.move(),
  };
}

async function measureLargeFile(server, { scaled }) {
  const session = new FolderSession(server);
  const { checkpointMs } = await session.turn({ act: 'write', files: 1, bytes: scaled(2 ** 30) });
  return { 'the checkpoint, ms': checkpointMs, 'a restore on a new root, ms': await session.move() };
}

const withFolderWorker = (...targets) => ({
  runsOn: ({ workerArgs }) => workerArgs !== undefined,
  hasWorkerProcess: true,
  workerArgs: (dataDir) => [WORKER, dataDir],
  targets: { sqlite: targets, postgres: targets },
});

export const manyFiles = {
  id: 'W10',
  title: "checkpoints of 10,000 files of 4 KiB, from the agent's return to `turn.ended` at the client",
  ...withFolderWorker({ figure: ONE_CHANGED, under: 1000 }),
  measure: measureManyFiles,
};

export const largeFile = {
  id: 'W10g',
  title: 'a file of 1 GiB of random bytes, into a checkpoint and out again',
  ...withFolderWorker(memoryTargetFor('peak memory of the worker, MB')),
  measure: measureLargeFile,
};
