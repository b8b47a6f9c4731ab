// A program, run inside a network namespace: takes a real agent through a session, and prints what it saw as JSON.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { networkInterfaces, tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'expect';
import { Api, type SessionPaths } from '../../../server/test/support/api.js';
import { BIN, TestServer, until } from '../../../server/test/support/server.js';
import { answerRequest, WorkerProcess } from '../../../server/test/support/worker-process.js';
import { startMockModel } from './mock-model.js';

// The tests' client takes it for a global.
Object.assign(globalThis, { expect });
expect(Object.keys(networkInterfaces())).toEqual(['lo']);

const scratch = mkdtempSync(join(tmpdir(), 'turnlog-agent-'));
const settings = join(scratch, 'settings.json');
writeFileSync(
  settings,
  JSON.stringify({
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    general: { enableAutoUpdate: false },
    memory: { enableManagedAutoMemory: false },
  }),
);
const model = await startMockModel();
const api = new Api();
const installation = { env: {}, destroy: async () => {} };
api.server = await TestServer.start({ install: async () => installation } as any, { args: ['--no-worker'] });
let worker: WorkerProcess | undefined;
const deadline = setTimeout(() => cleanUp().finally(() => process.exit(1)), 150_000);

async function startWorker(root: string) {
  await worker?.stop();
  const command = `node '${process.argv[2]}' --acp --auth-type openai`;
  worker = new WorkerProcess(
    [BIN, 'worker', '--profile', 'qwen', '--acp', command, '--workspaces', join(scratch, root)],
    {
      TURNLOG_URL: api.server.url,
      TURNLOG_KEY: api.server.key,
      OPENAI_BASE_URL: model.url,
      OPENAI_API_KEY: 'for-the-mock',
      OPENAI_MODEL: 'mock',
      QWEN_CODE_SYSTEM_SETTINGS_PATH: settings,
      // Saves a second start, in which it would only raise its heap limit.
      QWEN_CODE_NO_RELAUNCH: 'true',
      NO_PROXY: '127.0.0.1',
    },
  );
  await worker.connected();
}

async function moveTo(session: SessionPaths, root: string) {
  await api.control(session, 'pause');
  await api.untilSession(session, { admission_state: 'paused' });
  await startWorker(root);
  await api.control(session, 'resume');
  await api.untilSession(session, { admission_state: 'active' });
}

async function cleanUp() {
  clearTimeout(deadline);
  await worker?.stop('SIGKILL');
  await api.server.destroy();
  model.close();
  rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
}

try {
  await startWorker('first');
  const session = await api.startSession('Write down the password swordfish.', { profile_id: 'qwen' });
  const fileIn = (root: string) => join(scratch, root, session.id, 'workspace/out/note.txt');
  const ended = (turnId: string) =>
    until(async () => (await api.read(`${session.v1}/turns/${turnId}`)).ended_at);
  model.replies.push(
    { tool: 'write_file', input: { file_path: fileIn('first'), content: 'kept in a file' } },
    { text: 'I wrote it.' },
  );
  const request = await answerRequest(api, session);
  await ended('1');

  model.replies.push({ text: 'Once upon a time', hangs: true });
  await api.send(session, 'Tell a long story.');
  await until(async () => (await api.lines(session)).join().includes('Once upon'));
  await api.post(`${session.v1}/interrupt`, { target_turn_id: '2' });
  await ended('2');

  await moveTo(session, 'first');
  model.replies.push({ text: 'Still here.' });
  await api.send(session, 'Are you there?');
  await ended('3');
  const onTheSamePath = model.conversations.at(-1);

  await moveTo(session, 'second');
  rmSync(join(scratch, 'first'), { recursive: true });
  model.replies.push({ tool: 'read_file', input: { file_path: fileIn('second') } }, { text: 'I read it.' });
  await api.send(session, 'Read it back.');
  await ended('4');

  const seen = {
    request,
    onTheSamePath,
    onAnotherPath: model.conversations.at(-1),
    turns: (await api.read(`${session.v1}/turns`)).items,
    events: await api.events(session),
    output: (await api.get(`${session.v1}/outputs/note.txt`)).text,
  };
  console.log(JSON.stringify(seen));
} finally {
  console.error(worker?.stderr);
  await cleanUp();
}
