import { expectStatus, NO_WORKER, useServer } from './support/api.js';
import { until } from './support/server.js';
import { sqlite } from './support/stores.js';
import {
  answerRequest,
  FAKE_WORKER,
  GATED_MESSAGE,
  gateSpec,
  payloadsOf,
  untilRequest,
  useWorkers,
} from './support/worker-process.js';

const api = useServer(sqlite, NO_WORKER);
const workers = useWorkers(api);
const asking = (...questions: unknown[]) =>
  gateSpec({ steps: [{ tool: 'AskUserQuestion', input: { questions } }] });

describe('GATE-SPEC', () => {
  beforeAll(() => workers.start(FAKE_WORKER));
  afterAll(() => workers.stopAll());

  it('makes each step a call, a permission and a result, which is an error on denial', async () => {
    const steps = [
      { tool: 'Read', input: { path: 'a' } },
      { tool: 'Bash', input: { command: 'rm a' } },
    ];
    const session = await api.startSession(gateSpec({ id: 'two', steps, final: 'done' }));
    const first = await answerRequest(api, session);
    const second = await answerRequest(api, session, { action: 'deny', reason: 'keep it' });
    await api.untilTurn(session, '1', 'completed');

    expect([first, second]).toMatchObject(steps);
    const story = (await api.events(session)).filter(({ type }) =>
      /^(tool_|request\.|assistant$)/.test(type),
    );
    const step = ({ tool: name, input, tool_use_id: id }, result) => [
      { type: 'tool_use', payload: { id, name, input } },
      { type: 'request.opened' },
      { type: 'request.resolved' },
      { type: 'tool_result', actor: { kind: 'agent' }, payload: { tool_use_id: id, ...result } },
    ];
    expect(story).toMatchObject([
      ...step(first, { is_error: false }),
      ...step(second, { is_error: true, text: 'Denied (keep it).' }),
      { type: 'assistant', payload: { text: 'done' } },
    ]);
  });

  it('asks questions of either shape, and gives the answers as the result', async () => {
    const own = {
      question_id: 'go',
      prompt: 'Go?',
      options: [{ option_id: 'y', label: 'Yes' }],
      multi_select: false,
    };
    const usual = {
      question: 'Where?',
      header: 'Place',
      options: [{ label: 'A' }, { label: 'B' }],
      multiSelect: true,
    };
    const session = await api.startSession(asking(own, usual));
    const { questions } = await answerRequest(api, session, {
      answers: [
        { question_id: 'go', selected_option_ids: ['y'] },
        { question_id: 'q2', selected_option_ids: ['o1', 'o2'], free_text: 'C' },
      ],
    });
    await api.untilTurn(session, '1', 'completed');

    expect(questions).toMatchObject([own, { prompt: 'Where?', options: usual.options, multi_select: true }]);
    expect(await payloadsOf(api, session, 'tool_result')).toMatchObject([
      { is_error: false, text: 'Go? Yes\nWhere? A, B, C' },
    ]);
  });

  it('is denied at once in a consultiva session', async () => {
    const session = await api.startSession(GATED_MESSAGE, { kind: 'consultiva' });
    await api.untilTurn(session, '1', 'completed');
    expect(await payloadsOf(api, session, 'tool_result')).toMatchObject([{ is_error: true }]);
  });

  it('reports usage when it is interrupted', async () => {
    const session = await api.startSession(GATED_MESSAGE);
    await untilRequest(api, session);
    expectStatus(await api.post(`${session.v1}/interrupt`, { target_turn_id: '1' }), 202);
    await api.untilTurn(session, '1', 'interrupted');
    expect((await api.read(`${session.v1}/usage`)).cost).toMatchObject({
      complete: true,
      reported_turn_count: 1,
    });
  });

  it.each([
    ['script is not JSON', 'GATE-SPEC {'],
    ['script must be a JSON object', 'GATE-SPEC null'],
    ['step is not one of', gateSpec({ step: [] })],
    ['steps must be an array', gateSpec({ steps: {} })],
    ['steps[1].tool must be', gateSpec({ steps: [{ tool: 'Read' }, { input: {} }] })],
    ['steps[0].input must be', gateSpec({ steps: [{ tool: 'Read', input: [] }] })],
    ['finalDelayMs must be', gateSpec({ finalDelayMs: -1 })],
    ['questions must hold a question', asking()],
    ['questions[0].prompt (or question) must be', asking({ header: 'h' })],
    ['options[0].label must be', asking({ question: 'q', options: [{}] })],
    ['questions must have different ids', asking({ question_id: 'q2', prompt: 'a' }, { prompt: 'b' })],
  ])('fails the turn with "%s"', async (cause, message) => {
    const session = await api.startSession(message);
    expect((await api.untilTurn(session, '1', 'failed')).terminal_reason).toContain(cause);
  });
});

describe('turnlog worker', () => {
  it.each([
    ['refused the key in TURNLOG_KEY', 1, [], { TURNLOG_KEY: 'wrong' }],
    ['TURNLOG_DRAIN_SECONDS must be a whole number', 2, [], { TURNLOG_DRAIN_SECONDS: 'soon' }],
    ['from 1 to 1000', 2, ['--max-sessions', '0'], {}],
    ['Allowed choices are fake', 2, ['--agent', 'real'], {}],
  ])('says "%s" in one line and exits %d', async (cause, code, args, env) => {
    const worker = workers.launch([...FAKE_WORKER, ...args], env);
    expect([await worker.exitCode, worker.stdout]).toEqual([code, '']);
    expect(worker.stderr.split('\n')).toEqual([expect.stringContaining(cause), '']);
  });

  it('waits for a server that is away, and says in one line when it is connected', async () => {
    await api.server.stop();
    const worker = workers.launch([...FAKE_WORKER, '--profile', 'other', '--profile', 'fake']);
    await until(() => worker.stderr.includes('No server answers'));
    await api.server.start();
    await api.untilTurn(await api.startSession(), '1', 'completed');

    expect(await worker.stop('SIGINT')).toBe(0);
    expect(worker.stdout).toBe(`Worker connected to ${api.server.url}, serving other, fake.\n`);
  });
});

it('the example agent keeps its notes from one worker to the next, and asks before it clears them', async () => {
  const first = await workers.start(['examples/custom-agent.mjs']);
  const session = await api.startSession('milk');
  await api.untilTurn(session, '1', 'completed');
  expect(await first.stop()).toBe(0);

  await workers.start(['examples/custom-agent.mjs']);
  for (const message of ['eggs', 'clear']) await api.send(session, message);
  await answerRequest(api, session);
  await api.untilTurn(session, '3', 'completed');
  const said = (await payloadsOf(api, session, 'assistant')).map(({ text }) => text);
  expect(said).toEqual(['Notes: milk', 'Notes: milk, eggs', 'Notes: none']);
});
