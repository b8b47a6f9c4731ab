import { loadSdk } from '../../sdk.mjs';
import { Server } from '../../server.mjs';
import { Stopwatch } from '../../stopwatch.mjs';
import { planOfTurns } from '../many-turns.mjs';
import { createTeam, planOf, writePlans } from '../team.mjs';

const SMALL = { sessions: 100, turns: 10 };
const LARGE = { sessions: 20_000, turns: 1000 };
/** No worker serves this profile but the sweep. */
export const PROFILE = 'by-hand';

/** A team's sessions of one turn each, and then a long one. */
async function fill(server, { sessions, turns }) {
  const team = await createTeam(server);
  await server.api.call(server.connection, 'PUT', `/v1/profiles/${PROFILE}`, 200, {});
  const plans = Array.from({ length: sessions }, (_, n) => planOf(team, n));
  const written = await writePlans(server, [...plans, planOfTurns(team.others[0].id, turns)]);
  return { team, written, long: written.at(-1) };
}

/** The workload's own server becomes the large installation. */
export async function prepareInstallations(server, { scaled }) {
  const small = await Server.create(server.system);
  await small.start();
  const smallContent = await fill(small, SMALL);
  await small.stop();
  await small.storage.settle?.();
  const size = (name) => Math.max(SMALL[name], scaled(LARGE[name]));
  return {
    small: { server: small, ...smallContent },
    large: { server, ...(await fill(server, { sessions: size('sessions'), turns: size('turns') })) },
  };
}

async function sweepOne(sweep, size, installation) {
  const { Turnlog, workerClient } = await loadSdk();
  const { url, api } = installation.server;
  const clientOf = (key) => new Turnlog({ url, key });
  const watch = new Stopwatch(size);
  await sweep({
    ...installation,
    watch,
    clientOf,
    sdk: clientOf(api.key),
    worker: workerClient({ url, key: api.key }),
  });
  return watch.figures;
}

/** Gives a `measure` that runs the sweep on one installation after the other. */
export const onBoth =
  (sweep) =>
  async (_, { fixture: { small, large } }) => {
    await small.server.start();
    const figures = await sweepOne(sweep, 'small', small);
    await small.server.stop();
    return { ...figures, ...(await sweepOne(sweep, 'large', large)) };
  };
