import { type AgentSession, fakeAgent, runWorker } from '@turnlog/worker';
import { NO_WORKER, useServer } from '../../../apps/server/test/support/api.js';
import { until } from '../../../apps/server/test/support/server.js';
import { sqlite } from '../../../apps/server/test/support/stores.js';
import { Turnlog, waitForReceipt, waitForTurn } from '../src/index.js';
import { answerWith, type Fault, loseAnswer, startProxy } from './proxy.js';
import { all, SLOW_MESSAGE } from './support.js';

const password = 'long enough';
const api = useServer(sqlite, NO_WORKER);
let client: Turnlog;

beforeAll(() => {
  client = new Turnlog(api.server);
});

const withKey = (key?: string) => new Turnlog({ url: api.server.url, key });

async function newMember(name: string) {
  const email = `${name}@example.com`;
  const user = await client.users.create({ email, name, role: 'member', password });
  return { user, member: withKey((await withKey().auth.login({ email, password })).token) };
}

/** Runs the fake agent for one profile meanwhile, and gives the sessions that it opened. */
async function withWorker(profile: string, work: () => Promise<void>) {
  const opened: AgentSession[] = [];
  const stop = new AbortController();
  const agent = {
    ...fakeAgent,
    open: (session: AgentSession) => (opened.push(session), fakeAgent.open?.(session)),
  };
  const { url, key } = api.server;
  const running = runWorker({
    url,
    key,
    agent: agent as typeof fakeAgent,
    profiles: [profile],
    drainSeconds: 0,
    signal: stop.signal,
  });
  try {
    await work();
  } finally {
    stop.abort();
    await running;
  }
  return opened;
}

async function through(faults: Fault[], call: (flaky: Turnlog) => Promise<unknown>) {
  const proxy = await startProxy(api.server.url, faults);
  const outcome = await call(new Turnlog({ url: proxy.url, key: api.server.key })).catch((error) => error);
  proxy.close();
  return { outcome, attempts: proxy.requests.length };
}

it('takes a user from login to removal', async () => {
  const { user, member } = await newMember('ana');
  expect(await member.auth.me()).toMatchObject({ kind: 'login', user });
  expect(await all(client.users.list())).toContainEqual(user);

  const { key, ...listed } = await member.apiKeys.create({ name: 'mine', scopes: ['sessions:read'] });
  expect(await all(member.apiKeys.list())).toEqual([listed]);
  await member.apiKeys.revoke(listed.id);
  await expect(withKey(key).auth.me()).rejects.toMatchObject({ status: 401 });

  const { id } = await client.projects.create({ name: 'shared' });
  await client.projects.members.add(id, user.id);
  expect(await all(member.projects.members.list(id))).toContainEqual({
    id: user.id,
    kind: 'user',
    name: 'ana',
  });
  await client.projects.members.remove(id, user.id);
  await expect(all(member.projects.members.list(id))).rejects.toMatchObject({ status: 404 });

  await client.limits.set({ max_turn_seconds: 900 });
  expect((await member.limits.get({ scope: 'me' })).limits.max_turn_seconds).toBe(900);
  await expect(member.limits.get()).rejects.toMatchObject({ code: 'FORBIDDEN' });

  await member.auth.changePassword({ current_password: password, new_password: 'another one' });
  await member.auth.logout();
  await expect(member.auth.me()).rejects.toMatchObject({ status: 401 });
  const again = withKey((await withKey().auth.login({ email: user.email, password: 'another one' })).token);
  await client.users.remove(user.id);
  await expect(again.auth.me()).rejects.toMatchObject({ status: 401 });
});

it("runs an agent's release with its model and repository, past an auto-allowed request, and sums it", async () => {
  const { user, member } = await newMember('bo');
  const profile = await client.profiles.set('coder', { model: 'm/1', auto_allow_tools: ['Read'] });
  expect(await all(client.profiles.list())).toContainEqual(profile);
  const { id: repository_id } = await client.repositories.create({ url: 'https://example.com/a.git' });
  const repository = { url: 'https://example.com/b.git', ref: 'main' };
  await client.repositories.set(repository_id, repository);
  expect(await all(client.repositories.list())).toEqual([{ id: repository_id, ...repository }]);
  const { id: agent_id } = await client.agents.create({ name: 'Coder' });
  const release = await client.agents.release(agent_id, { profile_id: 'coder', repository_id });
  await client.agents.addAdmin(agent_id, user.id);
  expect(await all(client.agents.list())).toMatchObject([{ admin_ids: [user.id], releases: [release] }]);

  const message = 'GATE-SPEC {"steps":[{"tool":"Read"}],"final":"done"}';
  const { session_id } = await client.sessions.create({ message, agent_release_id: release.id });
  const opened = await withWorker('coder', async () => {
    expect(await waitForTurn(client, session_id, '1')).toMatchObject({ status: 'completed' });
  });
  expect(opened).toMatchObject([{ model: 'm/1', repository }]);

  const { cost } = await client.sessions.usage(session_id);
  expect(await member.usage.summary({ scope: 'agent', agent_id, since: '2000-01-01' })).toMatchObject({
    session_count: 1,
    cost_usd: cost.amount_usd,
  });
  await client.agents.removeAdmin(agent_id, user.id);
  expect((await client.agents.get(agent_id)).admin_ids).toEqual([]);
});

it('ends a wait when the catalog holds the turn back, and takes it up again', async () => {
  await client.profiles.set('gated', {});
  const { session_id: id } = await client.sessions.create({ message: 'hi', profile_id: 'gated' });
  const wait = () => waitForTurn(client, id, '1').catch((error) => error);

  const [blocked] = await Promise.all([wait(), client.profiles.block('gated')]);
  expect(blocked).toMatchObject({ name: 'BlockedError', code: 'PROFILE_BLOCKED' });
  await client.profiles.unblock('gated');
  const [mismatch] = await Promise.all([wait(), client.profiles.set('gated', { model: 'other' })]);
  expect(mismatch).toMatchObject({ name: 'BlockedError', code: 'CATALOG_MISMATCH' });

  const change = { profile_id: 'gated', expected_revision: mismatch.session.revision };
  const { receipt_id } = await client.sessions.setProfile(id, change);
  expect(await waitForReceipt(client, receipt_id)).toMatchObject({ status: 'succeeded' });
  await withWorker('gated', async () => expect(await wait()).toMatchObject({ status: 'completed' }));
});

it('ends a wait for a turn behind one that spends the budget, but not for a running one', async () => {
  await client.profiles.set('thrifty', {});
  const { session_id: id } = await client.sessions.create({ message: 'hi', profile_id: 'thrifty' });
  await client.sessions.messages.send(id, { message: SLOW_MESSAGE });
  await client.sessions.setBudget(id, { token_limit: 1 });
  const second = waitForTurn(client, id, '2').catch((error) => error);

  await withWorker('thrifty', async () => {
    expect(await second).toMatchObject({ name: 'BlockedError', code: 'BUDGET_EXCEEDED' });
    expect(await client.sessions.setBudget(id, { token_limit: null })).toMatchObject({
      budget_exceeded: false,
    });
    await until(async () => (await client.sessions.get(id)).current_turn_id === '2');
    const [turn] = await Promise.all([
      waitForTurn(client, id, '2'),
      client.sessions.setBudget(id, { token_limit: 1 }),
    ]);
    expect(turn).toMatchObject({ status: 'interrupted', terminal_reason: 'budget_exceeded' });
  });
});

it.each<[string, (flaky: Turnlog) => Promise<unknown>]>([
  ['a login', ({ auth }) => auth.login({ email: 'a@example.com', password })],
  ['a logout', ({ auth }) => auth.logout()],
  ['a password change', ({ auth }) => auth.changePassword({ current_password: 'a', new_password: password })],
  [
    'a new user',
    ({ users }) => users.create({ email: 'a@example.com', name: 'a', role: 'member', password }),
  ],
  ['a new key', ({ apiKeys }) => apiKeys.create({ name: 'a', scopes: ['audit'] })],
  ['a new repository', ({ repositories }) => repositories.create({ url: 'https://example.com/a.git' })],
  ['a new agent', ({ agents }) => agents.create({ name: 'a' })],
  ['a release', ({ agents }) => agents.release('a', {})],
])('never sends %s twice', async (_, call) => {
  expect(await through([answerWith(429, '')], call)).toMatchObject({ outcome: { status: 429 }, attempts: 1 });
});

it('sends a setting again when its answer is lost', async () => {
  const price = { input_usd_per_million: '1', output_usd_per_million: '2' };
  expect(await through([loseAnswer], ({ prices }) => prices.set('a/b', price))).toMatchObject({
    outcome: { model: 'a/b', ...price },
    attempts: 2,
  });
});
