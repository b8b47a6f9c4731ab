/** Whole walks with the built-in worker, as a new user takes them. */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { useServer } from '../../../apps/server/test/support/api.js';
import { cleanEnv, until } from '../../../apps/server/test/support/server.js';
import { sqlite } from '../../../apps/server/test/support/stores.js';
import { Turnlog, waitForTurn } from '../src/index.js';
import { all, SLOW_MESSAGE } from './support.js';

const api = useServer(sqlite);

it('is idle after a turn, and has a complete cost after an interrupted one', async () => {
  const client = new Turnlog(api.server);
  const { sessions } = client;
  const { session_id: id, turn_id: first } = await sessions.create({ message: 'hello' });
  await waitForTurn(client, id, first);
  expect(await sessions.get(id)).toMatchObject({
    status: 'idle',
    admission_state: 'active',
    current_turn_id: null,
    revision: 0,
    attention: null,
  });
  expect(await all(sessions.turns.list(id))).toMatchObject([{ turn_id: '1', status: 'completed' }]);

  const { turn_id: slow } = await sessions.messages.send(id, { message: SLOW_MESSAGE });
  await until(async () => (await sessions.turns.get(id, slow)).status === 'running');
  expect(await sessions.interrupt(id, { target_turn_id: slow })).toMatchObject({
    receipt_status: 'accepted',
  });
  expect(await waitForTurn(client, id, slow)).toMatchObject({ turn_id: '2', status: 'interrupted' });
  expect(await sessions.usage(id)).toMatchObject({
    cost: { amount_usd: expect.stringMatching(/^0\.0*[1-9]\d*$/), complete: true },
    budget_exceeded: false,
  });
});

it('runs examples/lifecycle.mjs', async () => {
  const env = { ...cleanEnv, TURNLOG_URL: api.server.url, TURNLOG_KEY: api.server.key };
  const { stdout } = await promisify(execFile)(process.execPath, ['examples/lifecycle.mjs'], {
    env,
    timeout: 50_000,
  });
  expect(stdout.trimEnd().split('\n')).toEqual([
    'message: completed',
    'allowing Bash {"command":"ls"}',
    'permission: completed',
    'interrupt: interrupted',
    'pause: paused',
    'resume: active',
    'terminate: recovery_required',
    'recovery: stopped',
    'close: closed',
    expect.stringMatching(/^Replay it: turnlog replay \w{26}$/),
  ]);
});
