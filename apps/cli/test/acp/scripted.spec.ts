import { execFileSync, spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  expectStatus,
  NO_WORKER,
  sessionAt,
  type SessionPaths,
  useServer,
} from '../../../server/test/support/api.js';
import { ManualWorker } from '../../../server/test/support/manual-worker.js';
import { BIN, until } from '../../../server/test/support/server.js';
import { anyStore } from '../../../server/test/support/stores.js';
import {
  answerRequest,
  payloadsOf,
  untilRequest,
  untilState,
  useWorkers,
} from '../../../server/test/support/worker-process.js';
import { startCli } from '../run.js';

const AGENT = 'node apps/cli/test/acp/scripted-agent.mjs';
const MODEL_KEY = 'sk-for-the-model';
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'turnlog-acp-')));
const api = useServer(anyStore[0]!, NO_WORKER);
const workers = useWorkers(api);
afterAll(() => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));

const workerArgs = (profile: string, command: string, root = 'first') => [
  BIN,
  'worker',
  '--profile',
  profile,
  '--acp',
  command,
  '--workspaces',
  join(scratch, root),
];
const cli = (...args: string[]) =>
  startCli(args, { TURNLOG_URL: api.server.url, TURNLOG_KEY: api.server.key }).done;
const start = (steps: object[], profile_id = 'main', fields = {}) =>
  api.startSession(JSON.stringify(steps), { profile_id, ...fields });
const ended = ({ v1 }: SessionPaths, turnId = '1') =>
  until(async () => {
    const turn = await api.read(`${v1}/turns/${turnId}`);
    return turn.ended_at && turn;
  });
const run = async (session: SessionPaths, steps: object[]) =>
  ended(session, (await api.send(session, JSON.stringify(steps))).turn_id);
const said = async (session: SessionPaths) =>
  (await payloadsOf(api, session, 'assistant')).map(({ text }) => text);
const interrupt = ({ v1 }: SessionPaths, target_turn_id = '1') =>
  api.accepted(`${v1}/interrupt`, { target_turn_id });
const blob = async ({ v1 }: SessionPaths, { sha256 }: any) => (await api.get(`${v1}/blobs/${sha256}`)).text;

async function described(session: SessionPaths, ...steps: object[]) {
  expect(await run(session, [...steps, { describe: true }])).toMatchObject({ status: 'completed' });
  return JSON.parse((await said(session)).at(-1));
}

async function pauseAndResume(session: SessionPaths, meanwhile?: () => Promise<unknown>) {
  await api.control(session, 'pause');
  await untilState(api, session, 'paused');
  await meanwhile?.();
  await api.control(session, 'resume');
  await untilState(api, session, 'active');
}

/** A zombie is dead too: in a container nobody may be there to reap it. */
const isAlive = (pid: number) =>
  /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout);

/** A turn that never ends, whose agent has one child in its group, one in another, and a daemon. */
async function startStubborn(profile?: string) {
  const session = await start([{ write: ['kept', 'still here'], fork: true, wait: 'ever' }], profile);
  const { text } = await until(async () => (await payloadsOf(api, session, 'assistant_delta'))[0]);
  const pids: number[] = JSON.parse(text).slice(0, process.platform === 'linux' ? 4 : 2);
  expect(pids.filter(isAlive)).toEqual(pids);
  return { session, expectDead: () => until(() => !pids.some(isAlive)) };
}

let main: Awaited<ReturnType<typeof workers.start>>;
beforeAll(async () => {
  expectStatus(await api.request('PUT', '/v1/profiles/large', { model: 'large' }), 200);
  main = await workers.start(
    [
      ...workerArgs('main', `${AGENT} resume load`),
      '--profile',
      'large',
      '--env',
      'NAMED',
      '--env',
      'GIVEN=a=b',
    ],
    {
      OPENAI_API_KEY: MODEL_KEY,
      OPENAI_ORGANIZATION: `holds ${api.server.key}`,
      NAMED: 'by the operator',
      DATABASE_URL: 'postgres://secret',
      PGPASSWORD: 'secret',
      AWS_SECRET_ACCESS_KEY: 'secret',
      npm_config_cache: '',
      NPM_CONFIG_CACHE: '',
    },
  );
});

describe('a turn', () => {
  it('runs from the command line on a profile that the worker made, and leaves outputs', async () => {
    expect(main.stdout).toMatch(/^Created profile main\.\nWorker connected/);
    const steps = [
      { think: 'hmm', say: 'Hel' },
      { say: 'lo', write: ['out/a b/r.txt', 'résumé'] },
    ];
    const sent = await cli('send', '--profile', 'main', JSON.stringify(steps));
    expect(sent).toMatchObject({ code: 0, stdout: 'Hello\n' });

    const id = /--session (\w+)/.exec(sent.stderr)![1]!;
    const file = join(scratch, 'saved');
    const [listed, printed, saved, missing, replayed] = await Promise.all([
      cli('outputs', id),
      cli('outputs', id, 'a b/r.txt'),
      cli('outputs', id, 'a b/r.txt', '--out', file),
      cli('outputs', id, 'none'),
      cli('replay', id),
    ]);
    expect(listed.stdout).toMatch(/\n8 +yes +a b\/r\.txt\n$/);
    expect([printed.stdout, saved.code, readFileSync(file, 'utf8')]).toEqual(['résumé', 0, 'résumé']);
    expect(missing).toMatchObject({ code: 1, stderr: expect.stringContaining('NOT_FOUND') });
    expect(replayed.stdout).toMatch(/thought\W+hmm/);
  });

  it('gives each message, thought, plan and tool call its events, once', async () => {
    const entries = [{ content: 'look', priority: 'high', status: 'pending' }];
    const content = [{ type: 'content', content: { type: 'text', text: 'a.txt' } }];
    const session = await start([
      { think: 'Let ' },
      { think: 'me', update: { sessionUpdate: 'plan', entries }, say: 'I ' },
      { say: 'look', tool: { toolCallId: 'a', title: 'List', kind: 'execute', rawInput: {} } },
      { tool: { toolCallId: 'a', status: 'in_progress', rawInput: { command: 'ls' } } },
      { tool: { toolCallId: 'a', content } },
      { tool: { toolCallId: 'a', status: 'completed' } },
      { tool: { toolCallId: 'a', status: 'completed' } },
      { tool: { toolCallId: 'b', title: 'Get', name: 'fetch', status: 'failed', rawOutput: { code: 1 } } },
      { say: 'Done', cost: [null] },
    ]);
    expect(await ended(session)).toMatchObject({ status: 'completed', usage: null });
    const written = (await api.events(session)).filter(
      ({ actor, type }) => actor.kind === 'agent' && !type.includes('.'),
    );
    expect(written.map(({ type, payload }) => [type, payload])).toEqual([
      ['thought', { text: 'Let me' }],
      ['plan', { entries }],
      ['assistant_delta', { text: 'I ' }],
      ['assistant_delta', { text: 'look' }],
      ['assistant', { text: 'I look' }],
      ['tool_use', { id: 'a', name: 'execute', title: 'List', input: { command: 'ls' } }],
      ['tool_result', { tool_use_id: 'a', is_error: false, text: 'a.txt' }],
      ['tool_use', { id: 'b', name: 'fetch', title: 'Get', input: {} }],
      ['tool_result', { tool_use_id: 'b', is_error: true, text: '{"code":1}' }],
      ['assistant_delta', { text: 'Done' }],
      ['assistant', { text: 'Done' }],
    ]);
  });

  it('takes a reused id for a new call, and keeps an input that came late', async () => {
    const call = (command: string) => ({ toolCallId: 'a', title: command, rawInput: { command } });
    const done = { toolCallId: 'a', status: 'completed' };
    const session = await start([
      ...[call('ls'), done, call('rm'), { ...done, rawInput: { command: 'rm x' } }].map((tool) => ({ tool })),
      { ask: call('mv'), tool: done },
    ]);
    await answerRequest(api, session);
    await ended(session);
    expect((await payloadsOf(api, session, 'tool_use')).map(({ id, input }) => [id, input.command])).toEqual([
      ['a', 'ls'],
      ['a#2', 'rm'],
      ['a#3', 'mv'],
    ]);
    expect(
      (await payloadsOf(api, session, 'tool_result')).map(({ tool_use_id, input }) => [tool_use_id, input]),
    ).toEqual([
      ['a', undefined],
      ['a#2', { command: 'rm x' }],
      ['a#3', undefined],
    ]);
  });

  it('records an allow that the agent offers no way to give', async () => {
    const session = await start([{ ask: { toolCallId: 'a', kinds: ['allow_always', 'reject_once'] } }]);
    await answerRequest(api, session);
    await ended(session);
    expect(await said(session)).toEqual(['cancelled']);
    expect(await payloadsOf(api, session, 'permission_cancelled')).toMatchObject([{ tool_use_id: 'a' }]);
  });

  it('takes bad usage as unreported, and names a bad answer', async () => {
    const session = await start([{ answer: { usage: { inputTokens: 1.5, outputTokens: 1 } } }]);
    expect(await ended(session)).toMatchObject({ status: 'completed', usage: null });
    expect(await run(session, [{ answer: null }])).toMatchObject({
      status: 'failed',
      terminal_reason: expect.stringContaining('no stopReason'),
    });
  });

  it('keeps its work although a child keeps rewriting a file', async () => {
    const session = await start([{ write: ['out/work', 'an hour'], churn: 'dev.db' }]);
    expect(await ended(session)).toMatchObject({ status: 'completed' });
    expect((await api.get(`${session.v1}/outputs/work`)).text).toBe('an hour');
  });

  it('has a workspace again after the agent deleted it', async () => {
    const session = await start([{ remove: true }]);
    await run(session, [{ write: ['out/new', 'again'] }]);
    expect((await api.get(`${session.v1}/outputs/new`)).text).toBe('again');
  });

  it('cannot end with a manifest whose paths are not plain', async () => {
    const session = await start([], 'fake');
    const lease = await new ManualWorker([api]).run(session);
    for (const path of ['workspace/out/../../x', 'workspace/out/./x', 'workspace/out//x']) {
      const manifest = JSON.stringify({ type: 'file', path, mode: 0o644, bytes: 2e8, blobs: [] });
      const checkpoint_manifest = hash('sha256', manifest);
      const headers = { 'content-type': 'application/octet-stream' };
      await api.request('PUT', `${lease.path}/blobs/files/${checkpoint_manifest}`, manifest, headers);
      const answer = await api.post(`${lease.path}/turns/1/end`, {
        status: 'completed',
        checkpoint_manifest,
      });
      expect([answer.status, answer.text]).toEqual([400, expect.stringContaining('no valid entry')]);
    }
  });

  it('puts what no event can hold in blobs, and goes on', async () => {
    const huge = { repeat: 'é', times: 400_000 };
    const deep = JSON.parse(`${'{"a":'.repeat(200)}1${'}'.repeat(200)}`);
    const toolCallId = 'x'.repeat(300);
    const session = await start([
      { ask: { toolCallId, rawInput: { huge } } },
      { tool: { toolCallId, status: 'completed', rawOutput: { repeat: 'r', times: 12_000_000 } } },
      { tool: { toolCallId: 'deep', rawInput: deep }, say: huge, think: huge },
      ...Array(3).fill({ say: { repeat: 's', times: 200_000 } }),
    ]);
    const request = await answerRequest(api, session);
    expect(await ended(session)).toMatchObject({ status: 'completed' });

    const whole = 'é'.repeat(400_000);
    const [large, nested] = await payloadsOf(api, session, 'tool_use');
    expect(request.input).toEqual(large.input);
    expect(JSON.parse(await blob(session, large.input.blob))).toEqual({ huge: whole });
    expect(JSON.parse(await blob(session, nested.input.blob))).toEqual(deep);
    const [result] = await payloadsOf(api, session, 'tool_result');
    expect([result.tool_use_id, (await blob(session, result.blob)).length]).toEqual([large.id, 12_000_000]);
    const [, message, ...rest] = await payloadsOf(api, session, 'assistant');
    const [thought] = await payloadsOf(api, session, 'thought');
    for (const each of [message, thought]) expect(await blob(session, each.blob)).toBe(whole);
    expect(rest.map(({ text }) => text.length)).toEqual([400_000, 200_000]);
    expect(await run(session, [{ say: 'more' }])).toMatchObject({ status: 'completed' });
  });

  it('answers a permission request for this once, and as cancelled on an interrupt', async () => {
    const ask = (toolCallId: string) => ({
      ask: { toolCallId, kind: 'edit', rawInput: { path: toolCallId } },
    });
    const session = await start([ask('a'), ask('b'), ask('c'), { wait: 'cancel' }]);
    expect(await answerRequest(api, session)).toMatchObject({ tool: 'edit', input: { path: 'a' } });
    await until(async () => (await untilRequest(api, session)).input.path === 'b');
    await answerRequest(api, session, { action: 'deny' });
    await until(async () => (await untilRequest(api, session)).input.path === 'c');
    await interrupt(session);

    // The agent answers the cancel with end_turn and no usage.
    expect(await ended(session)).toMatchObject({ status: 'interrupted' });
    expect((await api.read(`${session.v1}/usage`)).cost).toMatchObject({
      complete: false,
      unreported_turn_count: 1,
    });
    expect(await said(session)).toEqual(['allow_once', 'reject_once', 'cancelled']);
    expect(await payloadsOf(api, session, 'tool_result')).toHaveLength(3);
    expect(await described(session)).toMatchObject({ opened: 'new' });
  });

  it('fails with the stop reason or the error that the agent gives', async () => {
    const session = await start([{ answer: { stopReason: 'max_tokens' } }]);
    expect(await ended(session)).toMatchObject({
      status: 'failed',
      terminal_reason: expect.stringContaining('max_tokens'),
    });
    expect(await run(session, [{ fail: `No quota on ${MODEL_KEY}` }])).toMatchObject({
      status: 'failed',
      terminal_reason: expect.stringContaining('No quota on [OPENAI_API_KEY]'),
    });
  });

  it("counts a running total in exact steps, across restores, on the profile's model", async () => {
    const usage = { totalTokens: 17, inputTokens: 10, outputTokens: 5, cachedReadTokens: 2 };
    const session = await start([{ cost: [0.1], write: ['total', '0.1'], answer: { usage } }], 'large');
    await ended(session);
    await pauseAndResume(session);
    expect(await described(session, { cost: [0.1 + 0.7] })).toMatchObject({ model: 'large' });
    expect(await api.read(`${session.v1}/usage`)).toMatchObject({
      cost: { amount_usd: '0.8', complete: true },
      token_count: 17,
    });

    await run(session, [{ cost: [5, 'EUR'], write: ['total', '0'] }]);
    await pauseAndResume(session);
    await run(session, [{ cost: [1e-7] }, { cost: [10.0000001] }]);
    const reports = await payloadsOf(api, session, 'usage.reported');
    expect(reports.map(({ cost_usd }) => cost_usd)).toEqual(['0.1', '0', '0.7', '0.0000001', '10']);
    expect(reports[1]).toMatchObject({
      model: 'large',
      input_tokens: 10,
      output_tokens: 5,
      cached_tokens: 2,
    });
  });

  it('leaves a cost unknown until it is seen where a restarted agent counts from', async () => {
    const session = await start([{ cost: [0.1] }]);
    const costs = [(await ended(session)).usage.cost_usd];
    for (const total of [0.7, 0.2, 0.3]) {
      await pauseAndResume(session);
      costs.push((await run(session, [{ cost: [total] }])).usage.cost_usd);
    }
    expect(costs).toEqual(['0.1', null, '0.2', '0.3']);
    expect((await api.read(`${session.v1}/usage`)).cost).toMatchObject({
      amount_usd: '1.2',
      unreported_turn_count: 1,
    });
  });

  it('counts a cost that follows the answer, and is not free for a repeated total', async () => {
    const price = { input_usd_per_million: '1', output_usd_per_million: '1' };
    expectStatus(await api.request('PUT', '/v1/prices/small', price), 200);
    const answer = { usage: { totalTokens: 15, inputTokens: 10, outputTokens: 5 } };
    const session = await start([{ lateCost: 3, answer }]);
    expect((await ended(session)).usage).toMatchObject({ input_tokens: 10, cost_usd: '3' });
    expect((await run(session, [{ cost: [3], answer }])).usage).toMatchObject({
      input_tokens: 10,
      cost_usd: null,
    });
  });
});

describe("the agent's process", () => {
  it("has the session's folders and the model's key, and no secret of Turnlog's", async () => {
    const session = await start([]);
    const { cwd, env } = await described(session);
    const folder = join(scratch, 'first', session.id);
    expect(cwd).toBe(join(folder, 'workspace'));
    expect(env).toMatchObject({
      HOME: join(folder, 'home'),
      XDG_CONFIG_HOME: join(folder, 'home/.config'),
      npm_config_cache: join(homedir(), '.npm'),
      OPENAI_API_KEY: MODEL_KEY,
      NAMED: 'by the operator',
      GIVEN: 'a=b',
    });
    expect(Object.keys(env).filter((name) => /^(TURNLOG|AWS|PG|DATABASE)/.test(name))).toEqual([]);
    expect(JSON.stringify(env)).not.toContain(api.server.key);
  });

  it('is started again after dying between turns, and leaves the outcome unknown if it dies in one', async () => {
    const session = await start([]);
    const { pid } = await described(session);
    process.kill(pid, 'SIGKILL');
    await until(() => !isAlive(pid));
    expect(await described(session)).toMatchObject({ opened: 'resume', heard: { length: 3 } });

    expect(await run(session, [{ say: 'half', crash: 'out of memory' }])).toMatchObject({
      status: 'outcome_unknown',
    });
    expect((await said(session)).at(-1)).toBe('half');
    expect((await untilState(api, session, 'recovery_required')).attention.reason).toMatch(
      /code 9.*out of memory$/,
    );
  });

  it('is killed with its children if it ignores a cancel, and its work is kept', async () => {
    const { session, expectDead } = await startStubborn();
    await interrupt(session);
    expect(await ended(session)).toMatchObject({ status: 'interrupted' });
    await expectDead();
    await pauseAndResume(session);
    expect(await run(session, [{ read: 'kept' }])).toMatchObject({ status: 'completed' });
    expect(await payloadsOf(api, session, 'context_restored')).toHaveLength(1);
  });

  it('is killed with its children on terminate', async () => {
    const { session, expectDead } = await startStubborn();
    await api.control(session, 'terminate');
    expect(await ended(session)).toMatchObject({ status: 'outcome_unknown' });
    await expectDead();
  });

  it('is killed with its children when the lease is lost', async () => {
    const { session, expectDead } = await startStubborn();
    await api.transition(session, 'closed_abnormally');
    await expectDead();
  });

  it('is killed with its children when the worker is, and so is a clone', async () => {
    // Git runs this in place of ssh, so the clone hangs and reaches no host.
    const pidFile = join(scratch, 'clone-pid');
    const worker = await workers.start(workerArgs('doomed', AGENT), {
      GIT_SSH_COMMAND: `echo $$ > ${pidFile}; exec sleep 120 #`,
      GIT_SSH_VARIANT: 'simple',
    });
    const { expectDead } = await startStubborn('doomed');
    const repository = expectStatus(
      await api.post('/v1/repositories', { url: 'ssh://127.0.0.1/hangs' }),
      201,
    );
    await start([], 'doomed', { repository_id: repository.id });
    const clone = await until(() => existsSync(pidFile) && Number(readFileSync(pidFile, 'utf8')));
    await worker.stop('SIGKILL');
    await expectDead();
    await until(() => !isAlive(clone));
  });

  it.concurrent.each([
    ['broken', `${AGENT} broken`, /code 3 while starting.*noise\nThe key \[OPENAI_API_KEY\] is wrong$/s],
    ['locked', `${AGENT} locked`, /needs authentication/],
    ['wordless', `${AGENT} wordless`, /answer to initialize is not valid: it has no protocolVersion\.$/],
    ['sessionless', `${AGENT} sessionless`, /answer to session\/new is not valid: it has no sessionId\.$/],
    ['absent', './no-such-agent', /could not be run.*no-such-agent ENOENT/],
  ])('gives STARTUP_FAILED with the cause if it is %s', async (profile, command, reason) => {
    const worker = await workers.start(workerArgs(profile, command), { OPENAI_API_KEY: MODEL_KEY });
    const { v1 } = await start([], profile);
    const attention = await until(async () => (await api.read(v1)).attention);
    expect(attention).toMatchObject({ code: 'STARTUP_FAILED', reason: expect.stringMatching(reason) });
    expect(await worker.stop()).toBe(0);
  });
});

describe('a restore', () => {
  it("loads the agent's session without storing its replay, and retells it where the path differs", async () => {
    const worker = await workers.start(workerArgs('loading', `${AGENT} load`));
    const session = await start([{ say: 'first answer', write: ['note', 'from turn 1'] }], 'loading');
    await ended(session);
    await pauseAndResume(session);
    expect(await described(session)).toMatchObject({ opened: 'load', heard: { length: 2 } });
    expect((await api.lines(session)).join()).not.toMatch(/replay of|context_restored/);

    await pauseAndResume(session, async () => {
      await worker.stop();
      await workers.start(workerArgs('loading', `${AGENT} resume load`, 'second'));
    });
    await run(session, [{ read: 'note' }]);
    expect((await said(session)).at(-1)).toBe('from turn 1');
    const { opened, heard } = await described(session);
    expect([opened, heard.length]).toEqual(['new', 3]);
    expect(heard[0]).toMatch(/\{"user":.*from turn 1.*\n\{"assistant":"first answer"\}/);
    expect(await payloadsOf(api, session, 'context_restored')).toEqual([{ from: 'log', cut: false }]);
  });

  it('retells from beyond large results, and again if that prompt fails', async () => {
    const rawOutput = { repeat: 'x', times: 300_000 };
    const session = await start([
      { write: ['refuse-to-reopen', 'codeword'] },
      ...['a', 'b', 'c'].map((toolCallId) => ({ tool: { toolCallId, status: 'completed', rawOutput } })),
    ]);
    await ended(session);
    await pauseAndResume(session);
    expect(await run(session, [{ fail: 'rate limit' }])).toMatchObject({ status: 'failed' });
    const { heard } = await described(session);
    expect(heard).toEqual([
      expect.stringMatching(/"user":.*codeword.*"user":.*rate limit/s),
      expect.any(String),
    ]);
    expect(await payloadsOf(api, session, 'context_restored')).toEqual(
      Array(2).fill({ from: 'log', cut: false }),
    );
  });

  it.each(['refuse-to-reopen', 'die-on-reopening'])(
    'retells the newest part to an agent that would %s',
    async (trait) => {
      const long = { say: { repeat: 'x', times: 19_000 }, think: 'next' };
      const session = await start([
        { say: 'oldest', think: 'next' },
        ...Array(6).fill(long),
        { say: 'newest', write: [trait, ''] },
      ]);
      await ended(session);
      await pauseAndResume(session);
      const { opened, heard } = await described(session);
      expect(opened).toBe('new');
      expect(heard[0]).toMatch(/start of the record is left out.*"newest"/s);
      expect(heard[0]).not.toContain('oldest');
      expect(await payloadsOf(api, session, 'context_restored')).toEqual([{ from: 'log', cut: true }]);
    },
  );
});

describe('a repository', () => {
  const origin = join(scratch, 'origin');
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@localhost', ...args], {
      cwd: origin,
      encoding: 'utf8',
    }).trim();
  const register = async (path: string) =>
    expectStatus(await api.post('/v1/repositories', { url: `file://${path}` }), 201).id;
  async function bootstrap(path?: string) {
    const project = await api.createProject();
    const body = { repositoryId: path ? await register(path) : 'elsewhere', profileId: 'main' };
    return sessionAt(
      expectStatus(await api.post(`/projects/${project}/repo-bootstraps`, body), 201).sessionId,
      project,
    );
  }
  beforeAll(() => {
    mkdirSync(origin);
    writeFileSync(join(origin, 'README'), 'cloned');
    for (const args of [
      ['init', '-q'],
      ['add', '.'],
      ['commit', '-qm', 'Begin'],
    ])
      git(...args);
  });

  it('is cloned for a new session, or fails its start', async () => {
    const session = await start([{ read: 'README' }], 'main', { repository_id: await register(origin) });
    await ended(session);
    expect(await said(session)).toEqual(['cloned']);
    const { v1 } = await start([], 'main', { repository_id: await register(`${origin}-gone`) });
    expect(await until(async () => (await api.read(v1)).attention)).toMatchObject({
      code: 'STARTUP_FAILED',
      reason: expect.stringContaining('origin-gone'),
    });
  });

  it("is cloned by a bootstrap's first turn, which the agent never sees", async () => {
    const session = await bootstrap(origin);
    expect(await ended(session)).toMatchObject({ status: 'completed' });
    expect(await payloadsOf(api, session, 'tool_result')).toMatchObject([
      { is_error: false, commit: git('rev-parse', 'HEAD') },
    ]);
    await pauseAndResume(session);
    expect(await described(session, { read: 'README', think: 'next' })).toMatchObject({
      heard: { length: 1 },
    });
  });

  it("fails a bootstrap's turns with git's error until a clone succeeds", async () => {
    const session = await bootstrap(`${origin}-late`);
    expect(await ended(session)).toMatchObject({ status: 'failed' });
    expect(await run(session, [])).toMatchObject({ status: 'failed' });
    await pauseAndResume(session, async () => git('clone', '-q', '.', `${origin}-late`));
    await run(session, [{ read: 'README' }]);
    expect(await said(session)).toEqual(['cloned']);
    const failure = { is_error: true, text: expect.stringContaining('origin-late') };
    expect(await payloadsOf(api, session, 'tool_result')).toMatchObject([
      failure,
      failure,
      { is_error: false },
    ]);
  });

  it("leaves a technical session's first turn to a person if it is not in the catalog", async () => {
    const session = await bootstrap();
    await run(session, [{ write: ['refuse-to-reopen', 'codeword'] }]);
    await pauseAndResume(session);
    expect((await described(session)).heard[0]).toMatch(/"user":.*codeword/);
  });
});

describe('turnlog worker --acp', () => {
  it.concurrent.each([
    ['needs --profile', ['--acp', AGENT]],
    ['cannot be split', ['--profile', 'p', '--acp', 'agent "open']],
    ['--env TURNLOG_KEY is refused', ['--profile', 'p', '--acp', AGENT, '--env', 'TURNLOG_KEY']],
    ['not set', ['--profile', 'p', '--acp', AGENT, '--env', 'NO_SUCH_VARIABLE']],
    ['workspaces cannot be used', ['--profile', 'p', '--acp', AGENT, '--workspaces', BIN]],
  ])('says "%s" of wrong usage', async (cause, args) => {
    expect(await cli('worker', ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  });

  it('says so if its key may not create the profile', async () => {
    const { key } = expectStatus(await api.post('/v1/api-keys', { name: 'w', scopes: ['worker'] }), 201);
    const worker = workers.launch(workerArgs('unknown', AGENT), { TURNLOG_KEY: key });
    expect([await worker.exitCode, worker.stderr]).toEqual([
      1,
      expect.stringContaining('Profile unknown does not exist'),
    ]);
  });
});
