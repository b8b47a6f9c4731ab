// The log that is rebuilt, exported and verified: a team's sessions of one to nine turns, with output.
import assert from 'node:assert/strict';
import { payloadOf } from '../events.mjs';
import { createTeam, planOf, writePlans } from './team.mjs';

const MOST_TURNS = 9;
const TURNS_CHECKED_EVERY = 50;

function* plansOf(team) {
  for (let n = 0; ; n++) {
    const { userId, wanted, usage } = planOf(team, n);
    const message = payloadOf(n).text;
    yield { userId, wanted: { ...wanted, message }, usage, turnCount: 1 + (n % MOST_TURNS), hasOutput: true };
  }
}

export async function writeLongHistory(server, { events }) {
  const team = await createTeam(server);
  return { team, token: team.tokens.owner, sessions: await writePlans(server, plansOf(team), events) };
}

export const eventCountOf = (sessions) => sessions.reduce((sum, { eventCount }) => sum + eventCount, 0);

/** Holds what the read models answer against what was written. */
export async function checkLongHistory({ api, connection }, { token, sessions }) {
  const read = async (path) => JSON.parse(Buffer.concat(await api.getAs(connection, token, path)));

  const unlisted = [...sessions];
  for (let query = ''; query !== undefined;) {
    const { items, next_cursor } = await read(`/v1/sessions?limit=100${query}`);
    for (const { id, next_seq, status, checkpoint_revision } of items) {
      const { plan, ...written } = unlisted.pop();
      assert.deepEqual(
        [id, next_seq, status, checkpoint_revision],
        [written.id, written.eventCount + 1, 'idle', plan.turnCount - 1],
      );
    }
    query = next_cursor === null ? undefined : `&cursor=${encodeURIComponent(next_cursor)}`;
  }
  assert.equal(unlisted.length, 0, `${unlisted.length} sessions are not listed.`);

  for (const { id, plan } of sessions.filter((_, n) => n % TURNS_CHECKED_EVERY === 0)) {
    const { items } = await read(`/v1/sessions/${id}/turns`);
    assert.deepEqual(
      items.map(({ status, message }) => [status, message]),
      Array.from({ length: plan.turnCount }, () => ['completed', plan.wanted.message]),
    );
  }

  const tokensOf = ({ turnCount, usage }) => turnCount * (usage.input_tokens + usage.output_tokens);
  const { session_count, token_count } = await read('/v1/usage/summary?scope=installation&since=2000-01-01');
  assert.deepEqual(
    [session_count, token_count],
    [sessions.length, sessions.reduce((sum, { plan }) => sum + tokensOf(plan), 0)],
  );
}
