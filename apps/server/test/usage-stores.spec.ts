import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expectStatus, useServer } from './support/api.js';
import { HELD_STILL, HeldLease, ManualWorker } from './support/manual-worker.js';
import { until } from './support/server.js';
import { releaseAgent, save, spendAs } from './support/spending.js';
import { readModelStores } from './support/stores.js';
import { addUser, issueServiceKey, logInOwner, MEMBER_SCOPES } from './support/team.js';

const SESSION_COUNT = 24;
const MESSAGE = '日本語\u0000🙂';
const tokens = fc.oneof(fc.nat(1000), fc.nat(1e9));
const plans = fc.record({
  starter: fc.nat(2),
  release: fc.nat(3),
  isMoved: fc.boolean(),
  usage: fc.record({
    model: fc.constantFrom('fake', 'fake', 'odd', 'odd', 'odd', 'unpriced'),
    input_tokens: tokens,
    output_tokens: tokens,
    cached_tokens: tokens,
  }),
});

function picodollars(amount: string) {
  const [whole, fraction = ''] = amount.split('.');
  return BigInt(whole + fraction.padEnd(12, '0'));
}

const addUp = (parts) => ({
  cost: parts.reduce((sum, { cost_usd }) => sum + picodollars(cost_usd), 0n).toString(),
  complete: parts.every(({ cost_complete }) => cost_complete),
  counts: ['session_count', 'token_count', 'run_seconds'].map((name) =>
    parts.reduce((sum, part) => sum + part[name], 0),
  ),
});

describe.each(readModelStores)('usage on $name', (store) => {
  const api = useServer(store, HELD_STILL);
  const sessions = [];
  let owner, starters, userIds;

  /** What a session says of itself, in the terms of a summary. */
  async function ownAccount({ v1 }) {
    const [session, usage, turn] = await Promise.all(
      ['', '/usage', '/turns/1'].map((path) => api.read(v1 + path)),
    );
    return {
      created: Date.parse(session.created_at),
      agent: session.agent_id,
      profile: session.profile_id,
      session_count: 1,
      cost_usd: usage.cost.amount_usd,
      cost_complete: usage.cost.complete,
      token_count: usage.token_count,
      run_seconds: Math.round((Date.parse(turn.ended_at) - Date.parse(turn.started_at)) / 1000),
    };
  }

  beforeAll(async () => {
    const [ann, bob] = await Promise.all([addUser(api), addUser(api)]);
    owner = await logInOwner(api);
    starters = [ann, bob, await issueServiceKey(api, MEMBER_SCOPES)];
    userIds = [ann.id, bob.id, null];
    const releases = [
      ...(await releaseAgent(api, 'Reviewer', {}, {})).releaseIds,
      ...(await releaseAgent(api, 'Writer', {})).releaseIds,
    ];
    await save(api, '/v1/profiles/moved', { base_id: 'fake' });
    // Costs with more digits than a double holds.
    await save(api, '/v1/prices/odd', {
      input_usd_per_million: '999999.999999',
      output_usd_per_million: '0.1',
      cached_usd_per_million: '0.000001',
    });

    // Turns long enough to count: their seconds must add up although each is rounded.
    const slow = [await api.startSession(MESSAGE), await api.startSession(MESSAGE)];
    const worker = new ManualWorker([api]);
    const leases = [];
    await until(
      async () =>
        leases.push(
          ...(await worker.claims({ max: 2, wait: 1 })).items.map(
            (granted) => new HeldLease(worker, granted),
          ),
        ) === 2,
    );
    for (const lease of leases) await lease.start();
    const lasted = sleep(600);

    for (const { starter, release, isMoved, usage } of fc.sample(plans, {
      seed: 1,
      numRuns: SESSION_COUNT - 2,
      unbiased: true,
    })) {
      const session = await spendAs(
        api,
        starters[starter],
        usage,
        {
          agent_release_id: releases[release],
        },
        MESSAGE,
      );
      await session.lease.release();
      if (isMoved) await api.control(session, 'profile', { profile_id: 'moved' });
      sessions.push({ ...session, ...(await ownAccount(session)), user: userIds[starter] });
    }
    await lasted;
    for (const lease of leases) await lease.end();
    const user = (await api.read(slow[0].v1)).created_by;
    sessions.unshift(
      ...(await Promise.all(
        slow.map(async (session) => ({ ...session, ...(await ownAccount(session)), user })),
      )),
    );
  });

  const questions = fc.record({
    asker: fc.option(fc.nat(2), { freq: 2 }),
    grouping: fc.constantFrom('agent', 'user', 'profile'),
    bounds: fc.tuple(fc.nat(SESSION_COUNT - 1), fc.nat(SESSION_COUNT - 1)),
    shift: fc.nat(1),
  });

  async function expectSumsToAddUp({ asker, grouping, bounds, shift }) {
    const [since, before] = bounds.map((index) => sessions[index].created + shift).sort((a, b) => a - b);
    const wanted = sessions.filter(
      ({ created, user }) =>
        since <= created && created < before && (asker === null || user === userIds[asker]),
    );
    const path = `/v1/usage/summary?scope=${asker === null ? 'installation' : 'me'}&since=${new Date(since).toISOString()}&until=${new Date(before).toISOString()}`;
    const read = async (more = '') => expectStatus(await (starters[asker] ?? owner).get(path + more), 200);

    const { groups, ...total } = await read(`&group_by=${grouping}`);
    expect(await read()).toEqual(total);
    expect(addUp([total])).toEqual(addUp(wanted));
    expect(addUp(groups)).toEqual(addUp([total]));
    for (const group of groups)
      expect(addUp([group])).toEqual(addUp(wanted.filter((session) => session[grouping] === group.id)));
  }

  const sumsAddUp = fc.asyncProperty(questions, expectSumsToAddUp);
  const examples = ['agent', 'user', 'profile'].map((grouping) => [
    { asker: null, grouping, bounds: [0, SESSION_COUNT - 1], shift: 0 },
  ]);

  it("adds groups up to totals, and totals to the sessions' own usage", async () => {
    expect(addUp(sessions).counts).not.toContain(0);
    await fc.assert(sumsAddUp, { seed: 1, numRuns: 60, examples });
  });

  it('brings a block to every open session, as one event', async () => {
    const [closed, ...open] = sessions.toReversed();
    await api.control(closed, 'close');
    const { next_seq } = await api.read(open[0].v1);
    expectStatus(await api.post('/v1/profiles/fake/block'), 200);
    for (const session of open)
      expect(
        (
          await until(
            async () =>
              (await api.read(session.v1)).attention?.code === 'PROFILE_BLOCKED' && api.read(session.v1),
          )
        ).attention,
      ).toMatchObject({
        profile_id: 'fake',
        reason_code: session.profile === 'fake' ? 'blocked' : 'base_blocked',
      });
    expect(await api.read(open[0].v1)).toMatchObject({ next_seq: next_seq + 1 });
    expect((await api.read(`${open[0].v1}?atSeq=${next_seq - 1}`)).attention?.code).not.toBe(
      'PROFILE_BLOCKED',
    );
    expect(await api.read(closed.v1)).toMatchObject({ attention: null });
  });

  it('has the same sums, storage and attention after a new price and a rebuild', async () => {
    const readAll = async () => ({
      storage: expectStatus(await owner.get('/v1/limits'), 200).usage.storage,
      ...(await api.overview()),
    });
    const before = await readAll();
    expect(before.storage).toEqual({ used_bytes: SESSION_COUNT * Buffer.byteLength(MESSAGE) });
    await save(api, '/v1/prices/odd', { input_usd_per_million: '1', output_usd_per_million: '1' });
    await api.rebuild();
    expect(await readAll()).toEqual(before);
    await fc.assert(sumsAddUp, { seed: 2, numRuns: 10, examples });
  });
});
