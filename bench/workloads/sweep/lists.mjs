// Every filter of the session list, and every usage sum.
import assert from 'node:assert/strict';
import { take } from '../../stopwatch.mjs';

const PAGE = 50;
const SINCE = '2000-01-01';

const parametersOf = (openApi, path) => openApi.paths[path].get.parameters;

/** For each filter, values that many sessions have and that none has, with what the written ones answer. */
function valuesOf({ releases, profiles, project }) {
  const [all, none] = [() => true, () => false];
  const agentId = releases[0].agent_id;
  return {
    status: [
      ['idle', all],
      ['failed', none],
    ],
    admission_state: [
      ['active', all],
      ['resuming', none],
    ],
    attention: [['WORKER_LOST', none]],
    needs_person: [
      [false, all],
      [true, none],
    ],
    technical: [
      [false, all],
      [true, none],
    ],
    agent_id: [[agentId, ({ groups }) => groups?.agent === agentId, 'one']],
    profile_id: [[profiles[0].id, ({ wanted }) => wanted.profileId === profiles[0].id, 'one']],
    q: [
      ['TASK', ({ wanted }) => wanted.message.startsWith('Task')],
      ['no match', none],
    ],
    project_id: [
      [project.id, ({ isShared }) => isShared, 'a small one'],
      ['default', ({ isShared }) => !isShared],
    ],
  };
}

function conditionsOf(openApi, team) {
  const values = valuesOf(team);
  return parametersOf(openApi, '/v1/sessions')
    .filter(({ name }) => name !== 'limit' && name !== 'cursor')
    .flatMap(({ name }) => {
      assert.ok(values[name], `The sweep has no value for the list filter ${name}.`);
      return values[name].map(([value, holds, label = value]) => ({
        filter: { [name]: value },
        holds,
        note: `${name}=${label}`,
      }));
    });
}

export async function timeLists({ time, openApi, team, written, sdk, clientOf }) {
  const writtenIds = new Set(written.map(({ id }) => id));
  async function timeList(client, conditions) {
    const filter = Object.assign({}, ...conditions.map((each) => each.filter));
    const matching = written.filter(({ plan }) => conditions.every(({ holds }) => holds(plan)));
    // The sweep's own sessions are newer, and take the first places.
    const isRight = (items) => {
      const listed = items.filter(({ id }) => writtenIds.has(id));
      const expected = matching.toReversed().slice(0, PAGE - (items.length - listed.length));
      return listed.length === expected.length && listed.every(({ id }, n) => id === expected[n].id);
    };
    const note = conditions.map((each) => each.note).join(', ');
    await time(() => take(client.sessions.list(filter, { pageSize: PAGE }), PAGE), isRight, note);
  }

  const conditions = conditionsOf(openApi, team);
  const projects = conditions.filter(({ filter }) => filter.project_id);
  const member = clientOf(team.tokens.member);
  const asMember = { holds: ({ isOwn, isShared }) => isOwn || isShared, note: 'a member' };
  await timeList(sdk, []);
  await timeList(member, [asMember]);
  for (const condition of conditions) {
    await timeList(sdk, [condition]);
    await timeList(member, [condition, asMember]);
    if (!projects.includes(condition))
      for (const project of projects) await timeList(sdk, [condition, project]);
  }
}

export async function timeUsage({ time, openApi, team, written, sdk, clientOf }) {
  const [owner, member] = [team.tokens.owner, team.tokens.member].map(clientOf);
  const agent_id = team.releases[0].agent_id;
  // Leaves out the sweep's own sessions.
  const until = new Date(
    Date.parse((await sdk.sessions.get(written.at(-1).id)).created_at) + 1,
  ).toISOString();
  const timeSum = (client, query, holds) => {
    const count = written.filter(({ plan }) => holds(plan)).length;
    const isRight = ({ session_count, groups = [{ session_count }] }) =>
      session_count === count && groups.reduce((sum, group) => sum + group.session_count, 0) === count;
    const note = [query.scope, query.group_by].filter(Boolean).join(' by ');
    return time(() => client.usage.summary({ since: SINCE, until, ...query }), isRight, note);
  };
  const groupings = parametersOf(openApi, '/v1/usage/summary').find(({ name }) => name === 'group_by').schema
    .enum;
  for (const group_by of [undefined, ...groupings]) {
    await timeSum(owner, { scope: 'installation', group_by }, () => true);
    await timeSum(member, { scope: 'me', group_by }, ({ isOwn }) => isOwn);
  }
  await timeSum(owner, { scope: 'agent', agent_id }, ({ groups }) => groups?.agent === agent_id);
}
