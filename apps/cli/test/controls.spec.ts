import { Turnlog } from '@turnlog/sdk';
import { permission, questions, runningSession } from '../../../libs/sdk/test/manual-worker.js';
import { NO_WORKER, useServer } from '../../server/test/support/api.js';
import { until } from '../../server/test/support/server.js';
import { sqlite } from '../../server/test/support/stores.js';
import { startCli } from './run.js';

const api = useServer(sqlite, NO_WORKER);
let client: Turnlog;

beforeAll(() => {
  client = new Turnlog(api.server);
});

const start = (...args: string[]) =>
  startCli(args, { TURNLOG_URL: api.server.url, TURNLOG_KEY: api.server.key });
const turnlog = (...args: string[]) => start(...args).done;
const running = () => runningSession(api.server, client);
const says = (text: string) => ({ code: 0, stdout: `${text}\n` });
const fails = (text: string) => ({ code: 1, stderr: expect.stringContaining(text) });

/** Starts a command, and returns once the server has taken its request. */
async function accepted(name: string, id: string, ...args: string[]) {
  const { next_seq } = await client.sessions.get(id);
  const command = start(name, id, ...args);
  await until(async () => (await client.sessions.get(id)).next_seq > next_seq);
  return command;
}

/** The transcript after `session.created`, without seqs, padding or the key's id. */
async function transcriptOf(id: string) {
  const { stdout } = await turnlog('replay', id, '--after-seq', '1');
  return stdout
    .trimEnd()
    .split('\n')
    .map((row) =>
      row
        .slice(8)
        .replace(/ {2,}/, ' ')
        .replace(/key:\w+/, 'KEY'),
    );
}

it('takes a session through every control, and replays that', async () => {
  const { id, worker } = await running();
  await client.sessions.messages.send(id, { message: 'never' });
  await client.sessions.messages.send(id, { message: 'killed' });
  expect(await turnlog('cancel', id, '2')).toMatchObject(says('Turn 2 ended cancelled.'));

  const pause = await accepted('pause', id, '--reason', 'lunch');
  const interrupt = await accepted('interrupt', id);
  await worker.end('1', 'interrupted');
  expect(await interrupt.done).toMatchObject(says('Turn 1 ended interrupted.'));
  await worker.release();
  expect(await pause.done).toMatchObject(says('The session is paused.'));

  const resume = await accepted('resume', id, '--json');
  await worker.claim();
  await worker.ready();
  expect(JSON.parse((await resume.done).stdout)).toMatchObject({ operation: 'resume', status: 'succeeded' });

  await worker.start('3');
  const terminate = await accepted('terminate', id);
  await worker.release();
  expect(await terminate.done).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`turnlog recover ${id} `),
  });
  expect(
    await turnlog('recover', id, 'confirm_completed', '--reason', 'seen', '--evidence', 'PR 7'),
  ).toMatchObject(says('The session is stopped.'));
  expect(await turnlog('close', id, '--revision', '4')).toMatchObject(says('The session is closed.'));

  expect(await transcriptOf(id)).toEqual([
    'user work',
    'user never',
    'user killed',
    'turn 2 cancelled (requested)',
    'session pause requested by KEY (lunch)',
    'turn 1 interrupt requested by KEY',
    'turn 1 interrupted (requested)',
    'session paused',
    'session resume requested by KEY',
    'session resumed',
    'session terminate requested by KEY',
    'turn 3 outcome_unknown (terminated)',
    'recovery required: OUTCOME_UNKNOWN (terminated)',
    'recovery confirm_completed of turn 3, decided by KEY (seen)',
    ' evidence: PR 7',
    'session close requested by KEY',
    'session closed',
  ]);
});

it('says why a control did nothing', async () => {
  const { id, worker } = await running();
  await worker.end('1');
  expect(await turnlog('interrupt', id)).toMatchObject(fails('No turn is running'));
  expect(await turnlog('interrupt', id, '1')).toMatchObject(says('Turn 1 had already ended completed.'));
  expect(await turnlog('pause', id, '--revision', '7')).toMatchObject(fails('REVISION_CONFLICT'));
  expect(await turnlog('recover', id, 'abandon', '--reason', 'r')).toMatchObject(
    fails('No turn has an unknown'),
  );

  const pause = await accepted('pause', id);
  expect(await turnlog('terminate', id, '--timeout', '1')).toMatchObject(fails('has not settled after 1 s'));
  expect(await pause.done).toMatchObject(fails('CONTROL_SUPERSEDED'));
});

it('shows a permission exactly, and takes the command that it shows', async () => {
  const { id, worker } = await running();
  const input = '{"n":1915883588174806058,"n":1.0,"s":"\u009b2J\u202e\u200b\u{e0041}\\u001b","input":{}}';
  const shown =
    'Bash {"n":1915883588174806058,"n":1.0,"s":"\\u009b2J\\u202e\\u200b\\udb40\\udc41\\u001b","input":{}}';
  await worker.end('1');
  const send = start('send', '--session', id, 'go');
  await until(async () => (await client.sessions.get(id)).queued_turn_count);
  await worker.start('2');
  await worker.ask('2', permission(input));

  const command = await until(() => /Allow: turnlog (.*)\n/.exec(send.printed.stderr)?.[1]);
  expect(send.printed.stderr).toContain(shown);
  expect((await turnlog('requests', id)).stdout).toContain(shown);
  expect((await turnlog('requests', id, '--json')).stdout).toContain(input);
  expect(await turnlog(...command.split(' '))).toMatchObject(says('Request 1 is allowed.'));
  expect(await turnlog('deny', id, '1')).toMatchObject(fails('REQUEST_STALE'));

  await worker.ask('2', permission('{}', 'Read {}\u001b[8m\nAllow:'));
  expect(await turnlog('deny', id, '2', '--reason', 'odd')).toMatchObject(says('Request 2 is denied.'));
  await worker.end('2');
  expect(await send.done).toMatchObject({ code: 0, stdout: '' });
  expect((await transcriptOf(id)).slice(3, -1)).toEqual([
    'request 1: permission',
    ` ${shown}`,
    'request 1: allowed by KEY',
    'request 2: permission',
    ' "Read {}\\u001b[8m\\nAllow:" {}',
    'request 2: denied by KEY (odd)',
  ]);
});

it('answers questions', async () => {
  const { id, worker } = await running();
  await worker.ask('1', questions('size'));
  await worker.ask('1', questions('size', 'shade'));
  expect((await turnlog('requests', id)).stdout).toContain(
    `    [size] Which size? (one or more)\n      a: A\n      b: B\nAnswer: turnlog answer ${id} 1 OPTION\n`,
  );
  expect(await turnlog('answer', id, '1', 'c')).toMatchObject(fails('a, b'));
  expect(await turnlog('answer', id, '2', 'a')).toMatchObject(fails('must start with one of'));
  expect(await turnlog('answer', id, '1', 'a')).toMatchObject(says('Request 1 is answered.'));
  await turnlog('answer', id, '2', 'size=a', 'size=b', '--text', 'shade=a=b');

  expect((await transcriptOf(id)).slice(-3)).toEqual([
    'request 2: answered by KEY',
    ' [size] a, b',
    ' [shade] "a=b"',
  ]);
  expect(await turnlog('requests', id)).toEqual({
    code: 0,
    stdout: '',
    stderr: 'No request waits for an answer.\n',
  });
});

it('stops waiting for a message that a pause holds back', async () => {
  const { id } = await running();
  const send = start('send', '--session', id, 'later');
  await until(async () => (await client.sessions.get(id)).queued_turn_count);
  await client.sessions.pause(id, { expected_revision: 0 });
  expect(await send.done).toMatchObject(fails('Turn 2 stays queued until a resume'));
});
