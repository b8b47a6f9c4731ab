import { loadSdk } from '../sdk.mjs';
import { Stopwatch, take } from '../stopwatch.mjs';
import { writePlans } from './team.mjs';

const TURNS = { small: 10, large: 10_000 };
const SAMPLES = 5;
const PAGE = 10;
const MESSAGE = 'Once more.';

/** So few tokens that no number of turns reaches the budget. */
export const planOfTurns = (userId, turnCount) => ({
  userId,
  turnCount,
  wanted: { projectId: 'default', message: MESSAGE },
  usage: { model: 'fake', input_tokens: 1, output_tokens: 1, cached_tokens: 0 },
});

async function prepare(server, { scaled }) {
  const users = await server.api.call(server.connection, 'GET', '/v1/users', 200);
  const counts = [TURNS.small, TURNS.small, Math.max(TURNS.small, scaled(TURNS.large))];
  const plans = counts.map((count) => planOfTurns(users.items[0].id, count));
  const [warmUp, small, large] = (await writePlans(server, plans)).map(({ id, plan }) => ({
    id,
    turnCount: plan.turnCount,
  }));
  return { warmUp, small, large };
}

async function timeSession(server, size, session) {
  const { Turnlog, waitForTurn } = await loadSdk();
  const client = new Turnlog({ url: server.url, key: server.api.key });
  const { sessions } = client;
  const { id } = session;
  const watch = new Stopwatch(size);
  const numbered = (count) => (turns) =>
    turns.length === count &&
    turns.every(({ turn_id, status }, n) => Number(turn_id) === n + 1 && status === 'completed');
  async function wholeTurn() {
    const { turn_id } = await sessions.messages.send(id, { message: MESSAGE });
    return waitForTurn(client, id, turn_id);
  }
  const nextTurn = () => ({ turn_id: String(++session.turnCount), status: 'completed' });

  await watch.time('the session, cold', () => sessions.get(id), { id, status: 'idle' });
  await watch.time('a whole turn, with no worker holding it', wholeTurn, nextTurn());
  for (let sample = 0; sample < SAMPLES; sample++) {
    await watch.time('a whole turn', wholeTurn, nextTurn());
    const turn_id = String(session.turnCount);
    const { next_seq } = await watch.time('the session', () => sessions.get(id), { id, status: 'idle' });
    const atSeq = Math.ceil(next_seq / 2);
    await watch.time('the session as it stood halfway', () => sessions.get(id, { atSeq }), {
      next_seq: atSeq + 1,
    });
    await watch.time('its usage', () => sessions.usage(id), {
      cost: { reported_turn_count: session.turnCount },
    });
    await watch.time('its last turn', () => sessions.turns.get(id, turn_id), { turn_id, message: MESSAGE });
    await watch.time(
      `a page of ${PAGE} turns`,
      () => take(sessions.turns.list(id, { pageSize: PAGE }), PAGE),
      numbered(PAGE),
    );
  }
  await watch.time(
    'all turns',
    () => take(sessions.turns.list(id, { pageSize: 1000 })),
    numbered(session.turnCount),
  );
  await watch.time(
    'all events',
    () => take(sessions.events.list(id)),
    (events) => events.filter(({ type }) => type === 'turn.ended').length === session.turnCount,
  );
  return watch.figures;
}

async function measure(server, { fixture: { warmUp, small, large } }) {
  await timeSession(server, 'small', warmUp);
  return { ...(await timeSession(server, 'small', small)), ...(await timeSession(server, 'large', large)) };
}

export const manyTurns = {
  id: 'W13s',
  title: 'a session of 10,000 turns (large) against one of 10 (small), through the SDK',
  runsOn: ({ openLog }) => openLog !== undefined,
  comparesSizes: true,
  prepare,
  measure,
  targets: { sqlite: [], postgres: [] },
};
