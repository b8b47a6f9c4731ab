import { listCommands, sweepCommands } from './commands.mjs';
import { onBoth, prepareInstallations } from './installations.mjs';
import { timeLists, timeUsage } from './lists.mjs';
import { RouteWatch } from './route-watch.mjs';
import { timeProjects, timeReads, timeRun } from './session-routes.mjs';
import { timeAccess, timeSettings, timeWholeLog } from './workspace-routes.mjs';

/** The first pass also runs the code for the first time, and the median leaves it out. */
const PASSES = 3;

async function sweepRoutes(installation) {
  const { api, connection } = installation.server;
  const call = (...request) => api.call(connection, ...request);
  const openApi = await call('GET', '/openapi.json', 200);
  const routes = new RouteWatch(installation.watch, openApi);
  const context = { ...installation, call, openApi, time: routes.time };
  for (let pass = 0; pass < PASSES; pass++)
    for (const part of [timeLists, timeUsage, timeReads, timeRun, timeProjects, timeAccess, timeSettings])
      await part(context);
  await timeWholeLog(context);
  routes.checkAllTimed();
}

const sweep = {
  runsOn: ({ openLog }) => openLog !== undefined,
  comparesSizes: true,
  prepare: prepareInstallations,
  targets: { sqlite: [], postgres: [] },
};

export const everyRoute = {
  id: 'W14',
  title:
    'every route and list filter, with 100 sessions (small) and with 20,000, one of them of 1,000 turns (large)',
  ...sweep,
  measure: onBoth(sweepRoutes),
};

export const everyCommand = {
  id: 'W14c',
  title: 'every command that ends by itself, from start to exit, on the installations of W14',
  ...sweep,
  prepare: async (server, options) => ({
    ...(await prepareInstallations(server, options)),
    commands: await listCommands(server),
  }),
  measure: (server, options) =>
    onBoth((installation) => sweepCommands(installation, options.fixture.commands))(server, options),
};
