import { expectRefusal, expectStatus, UNKNOWN_ID, useServer } from './support/api.js';
import { HELD_STILL } from './support/manual-worker.js';
import { releaseAgent, DIME_PRICE, dimes, save, spendAs } from './support/spending.js';
import { sqlite } from './support/stores.js';
import {
  addUser,
  issueKey,
  issueServiceKey,
  logIn,
  logInOwner,
  MEMBER_SCOPES,
  newUser,
  SCOPES,
} from './support/team.js';

const api = useServer(sqlite, HELD_STILL);
const ask = (query: string, caller) => caller.get(`/v1/usage/summary?${query}`);
const summary = async (query: string, caller) =>
  expectStatus(await ask(`${query}&since=2026-10-01`, caller), 200);
const groupsOf = async (query: string, caller) =>
  (await summary(query, caller)).groups.map(({ id, name, session_count, cost_usd }) => [
    id,
    name,
    session_count,
    cost_usd,
  ]);

async function addNamed(name: string) {
  const user = { ...newUser(), name };
  expectStatus(await api.post('/v1/users', user), 201);
  return logIn(api, user.email);
}

let owner, ann, bob, admin, annKey, serviceKey, agent, first;

beforeAll(async () => {
  [owner, ann, bob, admin] = await Promise.all([
    logInOwner(api),
    addNamed('Ann'),
    addNamed('bob@example.com'),
    addUser(api, 'admin'),
  ]);
  annKey = await issueKey(ann, MEMBER_SCOPES);
  serviceKey = await issueServiceKey(api, SCOPES);
  agent = await releaseAgent(api, 'Reviewer', { version: '1' }, { version: '2' });
  expectStatus(await api.request('PUT', `/v1/agents/${agent.id}/admins/${bob.id}`), 204);
  await save(api, '/v1/prices/dime', DIME_PRICE);
  await save(api, '/v1/profiles/later');

  first = await spendAs(api, ann, dimes(1), { agent_release_id: agent.releaseIds[0] });
  await api.control(await spendAs(api, annKey, dimes(7)), 'profile', { profile_id: 'later' });
  await spendAs(api, bob, dimes(20));
  await spendAs(api, serviceKey, dimes(40), { agent_release_id: agent.releaseIds[1] });
});

describe('scope=me', () => {
  it("sums a user's sessions, alike for their login and their personal key", async () => {
    for (const caller of [ann, annKey])
      expect(await summary('scope=me', caller)).toEqual({
        session_count: 2,
        cost_usd: '0.8',
        cost_complete: true,
        token_count: 8,
        run_seconds: expect.any(Number),
      });
  });

  it('leaves out sessions that the caller only sees', async () => {
    expect(await summary('scope=me', bob)).toMatchObject({ session_count: 1, cost_usd: '2' });
    expect(await summary('scope=me', serviceKey)).toMatchObject({ session_count: 1, cost_usd: '4' });
    expect(await summary('scope=me&group_by=user', owner)).toEqual({
      session_count: 0,
      cost_usd: '0',
      cost_complete: true,
      token_count: 0,
      run_seconds: 0,
      groups: [],
    });
  });

  it('names no user but the caller', async () =>
    expect(await groupsOf('scope=me&group_by=user', annKey)).toEqual([[ann.id, 'Ann', 2, '0.8']]));

  it('groups by agent, with a null group for sessions that have none', async () => {
    const sums = { session_count: 1, run_seconds: expect.any(Number), cost_complete: true };
    expect((await summary('scope=me&group_by=agent', annKey)).groups).toMatchObject([
      { id: null, name: null, cost_usd: '0.7', ...sums },
      { id: agent.id, name: 'Reviewer', cost_usd: '0.1', ...sums },
    ]);
  });
});

describe('scope=installation', () => {
  it('is for a logged-in owner alone', async () => {
    expect(await summary('scope=installation', owner)).toMatchObject({ session_count: 4, cost_usd: '6.8' });
    for (const caller of [admin, ann, annKey, serviceKey, api])
      expectRefusal(await ask('scope=installation&since=2026-10-01', caller), 403, 'FORBIDDEN');
  });

  it('groups by user, with no email for a name and no user for a service key', async () =>
    expect(await groupsOf('scope=installation&group_by=user', owner)).toEqual([
      [null, null, 1, '4'],
      [bob.id, null, 1, '2'],
      [ann.id, 'Ann', 2, '0.8'],
    ]));

  it('puts all of a cost under the current profile, named by its id', async () =>
    expect(await groupsOf('scope=installation&group_by=profile', owner)).toEqual([
      ['fake', 'fake', 3, '6.1'],
      ['later', 'later', 1, '0.7'],
    ]));
});

describe('scope=agent', () => {
  const askAbout = (id: string, caller) => ask(`scope=agent&agent_id=${id}&since=2026-10-01`, caller);

  it("sums every release and starter, for owners, admins and the agent's admins", async () => {
    for (const caller of [owner, admin, bob])
      expect(expectStatus(await askAbout(agent.id, caller), 200)).toMatchObject({
        session_count: 2,
        cost_usd: '4.1',
      });
  });

  it('is closed to other members and to every key', async () => {
    for (const caller of [ann, await issueKey(bob, MEMBER_SCOPES), serviceKey, api])
      expectRefusal(await askAbout(agent.id, caller), 403, 'FORBIDDEN');
  });

  it('finds an unknown agent for nobody', async () => {
    for (const caller of [owner, ann, annKey, serviceKey])
      expectRefusal(await askAbout(UNKNOWN_ID, caller), 404, 'NOT_FOUND');
  });
});

describe('the period', () => {
  const countIn = async (bounds: string) =>
    expectStatus(await ask(`scope=agent&agent_id=${agent.id}&${bounds}`, owner), 200).session_count;

  it('goes by creation, and includes since but not until', async () => {
    const created = Date.parse((await api.read(first.v1)).created_at);
    const [at, after] = [created, created + 1].map((time) => new Date(time).toISOString());
    expect(await countIn(`since=${at}&until=${after}`)).toBe(1);
    expect(await countIn(`since=2026-10-01&until=${at}`)).toBe(0);
    expect(await countIn(`since=${after}`)).toBe(1);
    expect(await countIn('since=9999-12-31')).toBe(0);
  });

  it.each(['+', '%2B'])('takes an offset with its plus sent as %s', async (plus) => {
    const created = Date.parse((await api.read(first.v1)).created_at);
    const inTokyo = (time: number) =>
      new Date(time + 9 * 3_600_000).toISOString().replace('Z', `${plus}09:00`);
    expect(await countIn(`since=${inTokyo(created)}&until=${inTokyo(created + 1)}`)).toBe(1);
  });
});

it.each([
  ['since=2026-10-01', /scope/],
  ['scope=team&since=2026-10-01', /scope.*installation/],
  ['scope=me', /since/],
  ['scope=me&since=', /since/],
  ['scope=me&since=2026-10-01&since=2026-11-01', /since/],
  ['scope=me&since=2026-10-01T09:00:00', /since.*offset/],
  ['scope=me&since=2026-02-30', /since.*exists/],
  ['scope=me&since=2026-10-01&until=tomorrow', /until.*date/],
  ['scope=me&since=2026-10-01&until=2026-09-30', /until.*since/],
  ['scope=me&since=2026-10-01&group_by=project', /group_by.*profile/],
  [`scope=me&since=2026-10-01&agent_id=${UNKNOWN_ID}`, /agent_id.*scope/],
  ['scope=agent&since=2026-10-01', /agent_id/],
  [`scope=agent&since=2026-10-01&agent_id=${UNKNOWN_ID}&group_by=user`, /group_by.*scope/],
])('answers ?%s with 400 and the cause', async (query, cause) =>
  expect(expectStatus(await ask(query, owner), 400).error.message).toMatch(cause),
);

it('calls a cost incomplete while a turn is open, and for good once one ends unreported', async () => {
  const session = await spendAs(api, admin, dimes(1));
  const expectUsage = async (complete: boolean, open_turn_count: number, unreported_turn_count: number) => {
    expect(await api.read(`${session.v1}/usage`)).toEqual({
      cost: {
        amount_usd: '0.1',
        kind: 'estimated',
        complete,
        reported_turn_count: 1,
        unreported_turn_count,
        open_turn_count,
      },
      token_count: 1,
      cost_limit_usd: '25',
      token_limit: null,
      budget_exceeded: false,
    });
    expect(await summary('scope=me&group_by=user', admin)).toMatchObject({
      cost_complete: complete,
      groups: [{ cost_complete: complete }],
    });
  };
  await expectUsage(true, 0, 0);
  await api.send(session, 'cancelled');
  await expectUsage(false, 1, 0);
  await api.accepted(`${session.v1}/turns/2/cancel`);
  await expectUsage(true, 0, 0);
  await api.send(session, 'unreported');
  await session.lease.start('3');
  await session.lease.end();
  await expectUsage(false, 0, 1);
  expect(await summary('scope=installation', owner)).toMatchObject({ cost_complete: false });
});
