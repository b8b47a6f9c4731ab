import { expectRefusal, expectStatus, expectUnchanged, UNKNOWN_ID, useServer } from './support/api.js';
import { HeldLease, HELD_STILL, ManualWorker, PERMISSION } from './support/manual-worker.js';
import { releaseAgent, save, spendAs } from './support/spending.js';
import { sqlite } from './support/stores.js';

const api = useServer(sqlite, HELD_STILL);
const worker = new ManualWorker([api]);
const SHOP = { url: 'https://example.com/shop.git', ref: 'main' };

const claimsOn = async (profile: string) => (await worker.claims({ profiles: [profile] })).items;
const mark = async (profile: string, action: string) =>
  expectStatus(await api.post(`/v1/profiles/${profile}/${action}`), 200);
const attentionOf = async ({ v1 }) => (await api.read(v1)).attention;

async function startOn(profile_id: string, settings: object = {}, fields: object = {}) {
  await save(api, `/v1/profiles/${profile_id}`, settings);
  return api.startSession('hello', { profile_id, ...fields });
}

async function runOn(profile: string, turnId = '1') {
  const { items } = await worker.claims({ profiles: [profile], wait: 30 });
  const lease = new HeldLease(worker, items[0]);
  await lease.start(turnId);
  return lease;
}

describe('profiles', () => {
  it('start with fake, the default until another is picked', async () => {
    expect((await api.read('/v1/profiles')).items).toMatchObject([
      { id: 'fake', default: true, blocked: false },
    ]);
    await save(api, '/v1/profiles/picked');
    await mark('picked', 'default');
    const session = await api.startSession();
    await mark('fake', 'default');
    expect(await api.read(session.v1)).toMatchObject({ profile_id: 'picked', attention: null });
  });

  it('have all settings replaced by a PUT', async () => {
    await save(api, '/v1/profiles/replaced', { model: 'small', idle_timeout_seconds: 60 });
    await save(api, '/v1/profiles/replaced', { model: 'large' });
    expect(await api.read('/v1/profiles/replaced')).toMatchObject({
      model: 'large',
      idle_timeout_seconds: null,
    });
  });

  it("take a base's model and tools, and log an automatic answer like any other", async () => {
    await save(api, '/v1/profiles/trusting', { model: 'large', auto_allow_tools: ['Bash'] });
    const session = await startOn('heir', { base_id: 'trusting' });
    expect(await claimsOn('trusting')).toEqual([]);
    const lease = await runOn('heir');
    expect(lease.granted.model).toBe('large');
    expect(await lease.resolution(await lease.ask())).toMatchObject({ action: 'allow' });
    expect((await api.events(session)).slice(-2)).toMatchObject([
      { type: 'request.opened' },
      { type: 'request.resolved', by: 'system' },
    ]);
    await lease.ask({ ...PERMISSION, tool: 'Write' });
    expect((await api.read(`${session.v1}/pending-requests`)).items).toMatchObject([{ tool: 'Write' }]);
  });

  it('set when a request is denied and when an idle session closes', async () => {
    const session = await startOn('hasty', { request_timeout_seconds: 1, idle_timeout_seconds: 1 });
    const lease = await runOn('hasty');
    const request_id = await lease.ask();
    expect(await lease.resolution(request_id, 30)).toMatchObject({ action: 'deny' });
    expectRefusal(
      await api.post(`${session.v1}/answers`, { request_id, kind: 'permission', action: 'allow' }),
      409,
      'REQUEST_EXPIRED',
    );
    await lease.end();
    expect(await api.untilSession(session, { admission_state: 'closed' })).toMatchObject({
      termination_reason: 'conversation_idle_timeout',
    });
  });

  it.each([
    ['own', 'own', 'blocked'],
    ['child', 'parent', 'base_blocked'],
  ])('hold sessions of %s while %s is blocked', async (profile_id, blocked, reason_code) => {
    await save(api, '/v1/profiles/parent');
    const session = await startOn(profile_id, { base_id: 'parent' });
    await mark(blocked, 'block');
    expect(await attentionOf(session)).toMatchObject({
      code: 'PROFILE_BLOCKED',
      reason_code,
      profile_id: blocked,
    });
    await expectUnchanged(api, session, async () => {
      expectRefusal(
        await api.post(`${session.v1}/messages`, { message: 'more' }),
        409,
        'PROFILE_BLOCKED',
        blocked,
      );
      expect(await claimsOn(profile_id)).toEqual([]);
    });
    expectRefusal(await api.post('/v1/sessions', { message: 'new', profile_id }), 409, 'PROFILE_BLOCKED');

    await mark(blocked, 'unblock');
    await runOn(profile_id);
    expect(await api.read(session.v1)).toMatchObject({ status: 'running', attention: null, revision: 0 });
  });
});

describe('CATALOG_MISMATCH', () => {
  it('holds turns until the profile is restored', async () => {
    const session = await startOn('drifting', { model: 'small' });
    await save(api, '/v1/profiles/drifting', { model: 'large' });
    await api.send(session, 'more');
    expect(await api.read(session.v1)).toMatchObject({
      attention: { code: 'CATALOG_MISMATCH' },
      queued_turn_count: 2,
    });
    expect(await claimsOn('drifting')).toEqual([]);
    await save(api, '/v1/profiles/drifting', { model: 'small' });
    expect((await runOn('drifting')).granted.model).toBe('small');
  });

  it("ends when the session takes the repository's new settings", async () => {
    const { id } = expectStatus(await api.post('/v1/repositories', SHOP), 201);
    const session = await startOn('cloning', {}, { repository_id: id });
    await save(api, `/v1/repositories/${id}`, { ...SHOP, ref: 'next' });
    expect(await attentionOf(session)).toMatchObject({ code: 'CATALOG_MISMATCH' });
    await api.control(session, 'profile', { profile_id: 'cloning' });
    expect(await attentionOf(session)).toBeNull();
    expect((await runOn('cloning')).granted.repository).toMatchObject({ ...SHOP, ref: 'next' });
  });
});

it("moves a session to another profile's workers between turns, with its checkpoint", async () => {
  await save(api, '/v1/profiles/after', { model: 'large' });
  const session = await startOn('before');
  const lease = await runOn('before');
  const change = (expected_revision: number) =>
    api.post(`${session.v1}/profile`, { profile_id: 'after', expected_revision });
  expectRefusal(await change(0), 409, 'TURN_RUNNING');
  await lease.end();
  expectRefusal(await change(1), 409, 'REVISION_CONFLICT');

  expect(await api.read(await api.control(session, 'profile', { profile_id: 'after' }))).toMatchObject({
    status: 'succeeded',
  });
  await api.send(session, 'more');
  expect(await lease.order()).toMatchObject({ action: 'release' });
  await lease.release();
  expect(await claimsOn('before')).toEqual([]);
  expect((await runOn('after', '2')).granted).toMatchObject({ model: 'large', checkpoint: { revision: 0 } });
  expect((await api.read('/v1/sessions?profile_id=after')).items).toMatchObject([
    { id: session.id, revision: 1 },
  ]);
});

it("gives a session its release's agent, profile and repository", async () => {
  await save(api, '/v1/profiles/released');
  await save(api, '/v1/repositories/shop', SHOP);
  const release = { profile_id: 'released', repository_id: 'shop' };
  const {
    id,
    releaseIds: [agent_release_id],
  } = await releaseAgent(api, 'Reviewer', { version: '1.0', ...release });
  const session = await api.startSession('hello', { agent_release_id });
  expect((await api.read(`/v1/sessions?agent_id=${id}`)).items).toMatchObject([
    { id: session.id, agent_id: id, ...release },
  ]);
  expect((await api.read('/v1/agents')).items).toMatchObject([
    { id, name: 'Reviewer', releases: [{ id: agent_release_id, version: '1.0' }] },
  ]);

  expect(
    expectStatus(await api.post('/v1/sessions', { message: 'hi', agent_release_id, profile_id: 'fake' }), 400)
      .error.message,
  ).toContain('profile_id');
  expectRefusal(
    await api.post(`/v1/agents/${id}/releases`, { repository_id: 'none' }),
    404,
    'NOT_FOUND',
    'repository_id',
  );
  expectRefusal(await api.post(`/v1/agents/${UNKNOWN_ID}/releases`, {}), 404, 'NOT_FOUND');
});

it.each(['profile_id', 'repository_id', 'agent_release_id'])(
  'opens no session with an unknown %s',
  async (field) =>
    expectRefusal(
      await api.post('/v1/sessions', { message: 'hi', [field]: UNKNOWN_ID }),
      404,
      'NOT_FOUND',
      field,
    ),
);

describe('prices', () => {
  const PRICE = {
    input_usd_per_million: '2',
    output_usd_per_million: '10',
    cached_usd_per_million: '0.000001',
  };
  const tokensOf = (model: string) => ({ model, input_tokens: 1000, output_tokens: 100, cached_tokens: 7 });
  const costOf = async ({ v1 }) => (await api.read(`${v1}/usage`)).cost;

  it('apply to each kind of token, and only to later reports', async () => {
    const path = `/v1/prices/${encodeURIComponent('maker/model-1.5')}`;
    await save(api, path, PRICE);
    const earlier = await spendAs(api, api, tokensOf('maker/model-1.5'));
    const lines = await api.lines(earlier);
    await save(api, path, { input_usd_per_million: '1', output_usd_per_million: '0' });
    const later = await spendAs(api, api, tokensOf('maker/model-1.5'));
    expectStatus(await api.request('DELETE', path), 204);

    expect(await costOf(earlier)).toMatchObject({ amount_usd: '0.003000000007', complete: true });
    expect(await api.lines(earlier)).toEqual(lines);
    expect(await costOf(later)).toMatchObject({ amount_usd: '0.001007', complete: true });
    expect((await api.read('/v1/prices')).items).toMatchObject([{ model: 'fake' }]);
  });

  it('leave a turn unreported when there is none, even if one comes later; zero is a price', async () => {
    const unpriced = await spendAs(api, api, tokensOf('local'));
    await save(api, '/v1/prices/local', { input_usd_per_million: '0', output_usd_per_million: '0' });
    expect(await api.read(`${unpriced.v1}/usage`)).toMatchObject({
      cost: { complete: false, reported_turn_count: 0, unreported_turn_count: 1 },
      token_count: 1107,
    });
    expect(await costOf(await spendAs(api, api, tokensOf('local')))).toMatchObject({
      amount_usd: '0',
      complete: true,
    });
  });
});

it.each([
  ['profiles/bad', { base_id: 'bad' }, 'base_id'],
  ['profiles/bad', { auto_allow_tools: 'Bash' }, 'auto_allow_tools'],
  ['profiles/bad', { auto_allow_tools: [1] }, 'auto_allow_tools'],
  ['profiles/bad', { request_timeout_seconds: 0 }, 'request_timeout_seconds'],
  ['profiles/bad', { idle_timeout_seconds: 1.5 }, 'idle_timeout_seconds'],
  ['profiles/bad', { api_key: 'secret' }, 'api_key'],
  ['profiles/two%20words', {}, 'profile_id'],
  ['repositories/bad', { url: 'https://ann:hunter2@example.com/shop.git' }, 'password'],
  ['repositories/bad', { ...SHOP, ref: '--force' }, 'ref'],
  ['prices/bad', { input_usd_per_million: '1' }, 'output_usd_per_million'],
  ...[3, '-1', '1e3', '1,5', '0.0000001'].map((amount) => [
    'prices/bad',
    { input_usd_per_million: amount, output_usd_per_million: '1' },
    'input_usd_per_million',
  ]),
])('refuses PUT /v1/%s with %j, and keeps nothing', async (path, body, cause) => {
  const list = `/v1/${path.split('/')[0]}`;
  const before = await api.read(list);
  expect(expectStatus(await api.request('PUT', `/v1/${path}`, body), 400).error.message).toContain(cause);
  expect(await api.read(list)).toEqual(before);
});
