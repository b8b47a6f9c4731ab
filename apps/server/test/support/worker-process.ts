import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type Api, expectStatus, type SessionPaths } from './api.js';
import { BIN, cleanEnv, until } from './server.js';

export const FAKE_WORKER = [BIN, 'worker', '--agent', 'fake'];
export const TEST_WORKER = ['apps/server/test/support/test-agent.mjs'];

/** A worker as a real process, on the built product. */
export class WorkerProcess {
  stdout = '';
  stderr = '';
  /** Null if a signal killed it. */
  readonly exitCode: Promise<number | null>;
  private readonly process: ChildProcess;

  constructor(args: string[], env: Record<string, string>) {
    this.process = spawn(process.execPath, args, { env: { ...cleanEnv, ...env } });
    this.process.stdout!.on('data', (text) => (this.stdout += text));
    this.process.stderr!.on('data', (text) => (this.stderr += text));
    this.exitCode = once(this.process, 'close').then(([code]) => code);
  }

  async connected() {
    await until(() => {
      if (this.process.exitCode !== null) throw new Error(`The worker exited:\n${this.stderr}`);
      return this.stdout.includes('connected');
    });
    return this;
  }

  signal(signal: NodeJS.Signals) {
    this.process.kill(signal);
  }

  stop(signal: NodeJS.Signals = 'SIGTERM') {
    this.signal(signal);
    return this.exitCode;
  }
}

/** Starts workers for the server of `api`. None outlives the enclosing `describe`. */
export function useWorkers(api: Api) {
  const started: WorkerProcess[] = [];
  const stopAll = (signal?: NodeJS.Signals) =>
    Promise.all(started.splice(0).map((each) => each.stop(signal)));
  afterAll(() => stopAll('SIGKILL'));

  function launch(args: string[], env: Record<string, string> = {}) {
    const { url, key } = api.server;
    started.push(
      new WorkerProcess(args, { TURNLOG_URL: url, TURNLOG_KEY: key, TURNLOG_DRAIN_SECONDS: '0', ...env }),
    );
    return started.at(-1)!;
  }
  return {
    launch,
    stopAll,
    start: (args: string[], env?: Record<string, string>) => launch(args, env).connected(),
  };
}

export const gateSpec = (script: object) => `GATE-SPEC ${JSON.stringify(script)}`;

/** A turn that waits until its one permission request is answered. */
export const GATED_MESSAGE = gateSpec({ steps: [{ tool: 'Bash', input: { command: 'ls' } }], final: 'done' });

export const untilRequest = (api: Api, { v1 }: SessionPaths) =>
  until(async () => (await api.read(`${v1}/pending-requests`)).items[0]);

/** Answers the session's next request, and gives that request. */
export async function answerRequest(api: Api, session: SessionPaths, reply: object = { action: 'allow' }) {
  const request = await untilRequest(api, session);
  const { request_id, kind } = request;
  expectStatus(await api.post(`${session.v1}/answers`, { request_id, kind, ...reply }), 202);
  return request;
}

export const untilState = (api: Api, { v1 }: SessionPaths, state: string) =>
  until(async () => {
    const session = await api.read(v1);
    return session.admission_state === state && session;
  });

export async function control(api: Api, { v1 }: SessionPaths, route: string, fields: object = {}) {
  const { revision } = await api.read(v1);
  expectStatus(await api.post(`${v1}/${route}`, { expected_revision: revision, ...fields }), 202);
}

export const eventsOf = async (api: Api, session: SessionPaths, type: string) =>
  (await api.events(session)).filter((event) => event.type === type);

export const payloadsOf = async (api: Api, session: SessionPaths, type: string) =>
  (await eventsOf(api, session, type)).map(({ payload }) => payload);
