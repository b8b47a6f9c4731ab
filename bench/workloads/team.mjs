import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { median, timed } from '../statistics.mjs';

const SESSIONS = 100_000;
/** Of every so many sessions, the member created one and sees one more through a project. */
const MEMBER_EVERY = 500;
const PAGE = 50;
export const PASSWORD = 'only for the benchmark';
/** What model `fake` costs a token, in millionths of a dollar. */
const MICRODOLLARS = { input: 3, output: 15 };

const LIST = { warmUps: 50, samples: 100, under: 10 };
const SUMMARY = { warmUps: 2, samples: 9, under: 100 };

const READS = [
  { who: 'owner', ...LIST },
  { who: 'member', ...LIST },
  ...[undefined, 'agent', 'user', 'profile'].map((by) => ({
    who: 'owner',
    scope: 'installation',
    by,
    ...SUMMARY,
  })),
  ...[undefined, 'agent'].map((by) => ({ who: 'member', scope: 'me', by, ...SUMMARY })),
];

const figureOf = ({ who, scope, by }) =>
  `${who}, ${scope ? 'usage' : 'a list page'}${by ? ` by ${by}` : ''}, median ms`;

export async function createTeam({ api, connection, dataDir }) {
  const call = (...request) => api.call(connection, ...request);
  const logIn = async (email, password) =>
    (await call('POST', '/v1/auth/login', 200, { email, password })).token;
  const several = async (count, create) => {
    const made = [];
    while (made.length < count) made.push(await create(made.length));
    return made;
  };
  const [member, ...others] = await several(12, (n) =>
    call('POST', '/v1/users', 201, {
      email: `u${n}@example.com`,
      name: `User ${n}`,
      role: 'member',
      password: PASSWORD,
    }),
  );
  const project = await call('POST', '/projects', 201, { name: 'Shared' });
  for (const { id } of [member, others[0]])
    await call('PUT', `/projects/${project.id}/members/${id}`, 204, {});
  return {
    member,
    others,
    project,
    profiles: await several(3, (n) => call('PUT', `/v1/profiles/p${n}`, 200, {})),
    releases: await several(6, async (n) => {
      const { id } = await call('POST', '/v1/agents', 201, { name: `Agent ${n}` });
      return call('POST', `/v1/agents/${id}/releases`, 201, {});
    }),
    tokens: {
      owner: await logIn('owner@localhost', readFileSync(join(dataDir, 'owner.password'), 'utf8').trim()),
      member: await logIn(member.email, PASSWORD),
    },
  };
}

export function planOf({ member, others, project, profiles, releases }, n) {
  const [isOwn, isShared] = [n % MEMBER_EVERY === 0, n % MEMBER_EVERY === 1];
  const user = isOwn ? member : others[isShared ? 0 : n % others.length];
  // One in seven has no agent.
  const release = releases[n % (releases.length + 1)];
  const profileId = profiles[n % profiles.length].id;
  return {
    isOwn,
    isShared,
    userId: user.id,
    groups: { agent: release?.agent_id ?? null, user: user.id, profile: profileId },
    wanted: {
      projectId: isShared ? project.id : 'default',
      message: `Task ${n}`,
      profileId,
      agentReleaseId: release?.id,
    },
    usage: { model: 'fake', input_tokens: 1000 + (n % 997), output_tokens: 100 + (n % 89), cached_tokens: 0 },
  };
}

function sumsOf(plans, by) {
  const sums = {};
  for (const { groups, usage } of plans) {
    const sum = (sums[by ? groups[by] : 'total'] ??= { sessions: 0, tokens: 0, microdollars: 0 });
    sum.sessions++;
    sum.tokens += usage.input_tokens + usage.output_tokens;
    sum.microdollars += usage.input_tokens * MICRODOLLARS.input + usage.output_tokens * MICRODOLLARS.output;
  }
  return sums;
}

const sumIn = ({ session_count, token_count, cost_usd }) => ({
  sessions: session_count,
  tokens: token_count,
  microdollars: Math.round(cost_usd * 1e6),
});

function expectedOf({ who, scope, by }, plans, ids) {
  if (!scope) {
    const seen = ids.filter((_, n) => who === 'owner' || plans[n].isOwn || plans[n].isShared);
    return seen.slice(-PAGE).toReversed();
  }
  const summed = plans.filter(({ isOwn }) => scope === 'installation' || isOwn);
  return { ...sumsOf(summed), ...(by && sumsOf(summed, by)) };
}

function foundIn({ items, groups = [], ...total }) {
  if (items) return items.map(({ id }) => id);
  return { total: sumIn(total), ...Object.fromEntries(groups.map((group) => [group.id, sumIn(group)])) };
}

/** Writes the plans' sessions into the log while the server is stopped. */
export async function writePlans(server, plans, maxEvents) {
  await server.stop();
  // Loaded here so that the other workloads' load generator stays small.
  const { writeHistory } = await import('./team-history.mjs');
  const log = await server.system.openLog(server.dataDir, server.storage);
  const sessions = await writeHistory(log, plans, maxEvents).finally(() => log.close());
  server.hasUncountedEvents = true;
  await server.start();
  return sessions;
}

async function prepare(server, { scaled }) {
  const team = await createTeam(server);
  const plans = Array.from({ length: scaled(SESSIONS) }, (_, n) => planOf(team, n));
  const ids = (await writePlans(server, plans)).map(({ id }) => id);
  return { tokens: team.tokens, expected: READS.map((read) => expectedOf(read, plans, ids)) };
}

async function measure({ api, connection }, { fixture: { tokens, expected } }) {
  const figures = {};
  for (const [index, read] of READS.entries()) {
    const { who, scope, by, warmUps, samples } = read;
    const path = scope
      ? `/v1/usage/summary?scope=${scope}&since=2000-01-01${by ? `&group_by=${by}` : ''}`
      : `/v1/sessions?limit=${PAGE}`;
    const times = [];
    while (times.length < warmUps + samples) {
      const { result, ms } = await timed(() => api.getAs(connection, tokens[who], path));
      assert.deepEqual(foundIn(JSON.parse(Buffer.concat(result))), expected[index], `${who}: ${path}`);
      times.push(ms);
    }
    figures[figureOf(read)] = median(times.slice(warmUps));
  }
  return figures;
}

const targets = READS.map((read) => ({ figure: figureOf(read), under: read.under }));

export const teamReads = {
  id: 'W9',
  title: 'a list page and a usage summary over 100,000 sessions, for an owner and for a member who sees 400',
  runsOn: ({ openLog }) => openLog !== undefined,
  prepare,
  measure,
  targets: { sqlite: targets, postgres: targets },
};
