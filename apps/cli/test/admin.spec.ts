import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Turnlog } from '@turnlog/sdk';
import { all } from '../../../libs/sdk/test/support.js';
import { useServer } from '../../server/test/support/api.js';
import { until } from '../../server/test/support/server.js';
import { sqlite } from '../../server/test/support/stores.js';
import { startCli } from './run.js';

const api = useServer(sqlite);
let client: Turnlog;

beforeAll(() => {
  client = new Turnlog(api.server);
});

const turnlog = (line: string, { key = api.server.key, input = '' } = {}) =>
  startCli(line.split(' '), { TURNLOG_URL: api.server.url, TURNLOG_KEY: key }, input).done;
const cellsOf = ({ stdout }: { stdout: string }) =>
  stdout
    .trimEnd()
    .split('\n')
    .map((row) => row.split(/ {2,}/));
const jsonOf = async (line: string, options = {}) =>
  JSON.parse((await turnlog(`${line} --json`, options)).stdout);
const fails = (code: number, text: string) => ({ code, stderr: expect.stringContaining(text) });
const ownerFile = async (name: string) => (await readFile(join(api.server.dataDir, name), 'utf8')).trim();

it('adds a user who logs in with no key, and removes them', async () => {
  const input = 'a pass phrase\n';
  const added = await turnlog('users add ana@example.com --name Ana\u202e', { input });
  expect(cellsOf(added)[1]!.slice(1)).toEqual(['member', 'ana@example.com', 'Ana\\u202e']);

  const [wrong, login, withKey] = await Promise.all([
    turnlog('login ana@example.com', { key: '', input: 'not that one' }),
    turnlog('login ana@example.com', { key: '', input }),
    turnlog('limits'),
  ]);
  expect(wrong).toMatchObject(fails(1, 'UNAUTHENTICATED'));
  expect(withKey).toMatchObject(fails(1, '"turnlog login EMAIL"'));
  expect(cellsOf(await turnlog('limits --scope me', { key: login.stdout }))).toContainEqual([
    'session_token_limit',
    'none',
  ]);

  await turnlog('users remove ANA@example.com');
  expect(await jsonOf('users')).toMatchObject({ role: 'owner' });
});

it('issues, lists and revokes a key', async () => {
  const { stdout } = await turnlog('keys create ci --service --scope worker --scope audit --profile fake');
  const issued = new Turnlog({ url: api.server.url, key: stdout.trim() });
  const { id } = await issued.auth.me();
  expect(cellsOf(await turnlog('keys'))).toContainEqual([id, 'service', '-', 'worker,audit', 'fake', 'ci']);
  await turnlog(`keys revoke ${id}`);
  await expect(issued.auth.me()).rejects.toMatchObject({ status: 401 });
});

it('sets prices and limits, and shows what a session used', async () => {
  const [price, { limits }] = await Promise.all([
    turnlog('prices set fake --input 1000000 --output 1000000'),
    jsonOf('limits set --cost none --queue 7'),
  ]);
  expect(cellsOf(price)[1]).toEqual(['fake', '1000000', '1000000', '1000000']);
  expect(limits).toMatchObject({ session_cost_limit_usd: null, queued_input_limit_per_session: 7 });

  const { session_id } = await jsonOf('send four');
  const [one, grouped] = await Promise.all([
    turnlog(`usage ${session_id}`),
    turnlog('usage --since 2000-01-01 --group-by profile'),
    turnlog('prices remove fake'),
  ]);
  expect(cellsOf(one)[1]).toEqual(['2', 'yes', '2', '-', '-', 'no']);
  expect(
    cellsOf(grouped)
      .slice(1)
      .map((row) => row.slice(0, 3)),
  ).toEqual([
    ['fake', '1', '2'],
    ['total', '1', '2'],
  ]);
  expect(await all(client.prices.list())).toEqual([]);
});

it('tells of a block, a change of profile and a budget', async () => {
  await turnlog('profiles set review --base fake --auto-allow Read --auto-allow Grep');
  const sending = turnlog('send --profile review hello');
  const { id } = await until(async () => (await all(client.sessions.list({ profile_id: 'review' })))[0]);
  expect(cellsOf(await turnlog('profiles block review'))[1]).toEqual([
    'review',
    '-',
    'yes',
    'fake',
    '-',
    '-',
    '-',
    'Read,Grep',
  ]);
  expect(await sending).toMatchObject(fails(1, 'PROFILE_BLOCKED'));

  expect(await jsonOf(`budget ${id} --cost 1.5 --tokens none`)).toMatchObject({
    cost_limit_usd: '1.5',
    token_limit: null,
  });
  await client.sessions.setProfile(id, {
    profile_id: 'fake',
    expected_revision: (await client.sessions.get(id)).revision,
  });
  const [{ stdout }] = await Promise.all([turnlog(`replay ${id}`), turnlog('profiles unblock review')]);
  expect(stdout).toMatch(
    /profile review is blocked\n.*: \$1\.5, no token limit\n.*profile set to fake by key:/,
  );
  expect(await jsonOf('profiles default review')).toMatchObject({ default: true, blocked: false });
});

it.each([
  ['users add a@example.com --name A --password secret', "unknown option '--password'"],
  ['limits set', 'name a limit'],
  ['usage ID --group-by user', "one session's usage takes no"],
])('takes "%s" as wrong usage', async (line, message) => {
  expect(await turnlog(line)).toMatchObject(fails(2, message));
});

it('lets the owner back in, whether the server runs or not', async () => {
  const reset = (...args: string[]) =>
    startCli(['owner', 'reset', '--data', api.server.dataDir, ...args], {}).done;
  const statusOf = (key: string) =>
    new Turnlog({ url: api.server.url, key }).auth.me().then(
      () => 200,
      ({ status }) => status,
    );

  expect(await reset()).toMatchObject({ code: 0, stdout: expect.stringContaining('owner.password') });
  const second = await ownerFile('owner.key');
  await until(async () => (await statusOf(second)) === 200);
  expect(await statusOf(api.server.key)).toBe(401);

  await api.server.stop();
  expect(await reset('--email', 'nobody@example.com')).toMatchObject(
    fails(1, 'no owner "nobody@example.com"'),
  );
  expect(await reset('--email', 'owner@localhost')).toMatchObject({ code: 0 });
  await api.server.start();
  expect([await statusOf(second), await statusOf(await ownerFile('owner.key'))]).toEqual([401, 200]);
  const input = await ownerFile('owner.password');
  expect(await turnlog('login owner@localhost', { key: '', input })).toMatchObject({ code: 0 });
});
