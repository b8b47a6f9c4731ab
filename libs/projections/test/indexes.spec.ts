import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Sqlite3Client } from '@libsql/client/sqlite3';
import { SYSTEM } from '@turnlog/domain';
import { SqliteLog } from '@turnlog/log';
import { ClaimSessionsHandler } from '../../engine/src/work/claim-sessions.command.js';
import { TimersSaga } from '../../engine/src/work/timers.saga.js';
import { WaitingClaims } from '../../engine/src/work/waiting-claims.js';
import {
  ListSessionsHandler,
  ListSessionsQuery,
  openSqliteGenerations,
  ReadModels,
  SumUsageHandler,
  SumUsageQuery,
} from '../src/index.js';
import { sessionWriter } from './session-writer.js';

let folder, log, readModels;

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'turnlog-'));
  log = await SqliteLog.open(join(folder, 'log.db'));
  readModels = await ReadModels.open(log, await openSqliteGenerations(join(folder, 'read-models')));
  await sessionWriter(log, 'A', (position) => readModels.notice(position)).create();
  await readModels.current(async () => {});
});

afterAll(async () => {
  await readModels.close();
  await log.close();
  await rm(folder, { recursive: true });
});

/** The steps of SQLite's plans for all that `action` asks about sessions and usage. */
async function stepsOf(action) {
  const execute = jest.spyOn(Sqlite3Client.prototype, 'execute');
  const sent = await action()
    .then(() => execute.mock.calls.map(([statement], n): any[] => [execute.mock.contexts[n], statement]))
    .finally(() => execute.mockRestore());
  const steps: string[] = [];
  for (const [client, { sql, args }] of sent) {
    // Prisma writes `1=0` for an empty list of ids, which reads no row whatever the plan.
    if (!/FROM `main`.`(Session|Usage)`/.test(sql) || sql.includes('1=0')) continue;
    const { rows } = await client.execute({ sql: `EXPLAIN QUERY PLAN ${sql}`, args });
    steps.push(...rows.map(({ detail }) => detail));
  }
  return steps;
}

/** Nothing is sorted, no table is read whole, and an index is searched by one of the columns. */
function expectSearch(steps, columns) {
  expect(steps.filter((step) => /TEMP B-TREE|^SCAN main\./.test(step))).toEqual([]);
  expect(steps).toContainEqual(expect.stringMatching(`^SEARCH .* INDEX .*[( ](${columns.join('|')})[=<>]`));
}

/** The same for a query that must sort what it has found. */
const expectSearchThenSort = (steps, columns) =>
  expectSearch(
    steps.filter((step) => !step.includes('TEMP B-TREE')),
    columns,
  );

const list = (filter, { sight = null, order = 'newest', cursor = undefined }: any = {}) =>
  stepsOf(() =>
    new ListSessionsHandler(readModels).execute(
      new ListSessionsQuery(sight, filter, { order, limit: 50, cursor }),
    ),
  );

const sum = (filter, grouping?, sight = null) =>
  stepsOf(() =>
    new SumUsageHandler(readModels).execute(new SumUsageQuery(sight, { since: 0, ...filter }, grouping)),
  );

function claim(profiles) {
  const request = { workerId: 'w', profiles, max: 0, waitSeconds: 0, signal: new AbortController().signal };
  const handler = Reflect.construct(ClaimSessionsHandler, [
    readModels,
    new WaitingClaims(),
    undefined,
    { note() {} },
  ]);
  return stepsOf(() => handler.execute({ claim: request, caller: SYSTEM }));
}

const MEMBER = { createdBy: ['me'], projectId: ['shared'], agentId: [] };
const FILTERS = Object.entries({
  projectId: 'default',
  profileId: 'fake',
  agentId: 'agent',
  status: 'idle',
  admissionState: 'active',
  attention: 'WORKER_LOST',
  needsPerson: true,
  technical: true,
});

describe('a list of sessions', () => {
  it.each(FILTERS)('searches by %s, in both orders and from a cursor', async (column, value) => {
    for (const page of [{}, { order: 'oldest' }, { cursor: 'B' }])
      expectSearch(await list({ [column]: value }, page), [column]);
  });

  it.each(FILTERS)('searches by %s or by the project, given both', async (column, value) => {
    expectSearch(await list({ projectId: 'default', [column]: value }), [column, 'projectId']);
  });

  it.each(FILTERS)('searches by %s or by what a member sees', async (column, value) => {
    expectSearch(await list({ [column]: value }, { sight: MEMBER }), [column, 'createdBy', 'projectId']);
    if (column === 'agentId') return;
    const steps = [
      ...(await list({ [column]: value }, { sight: MEMBER })),
      ...(await list({ projectId: 'p', [column]: value })),
    ];
    expect(steps.filter((step) => !/COVERING INDEX Session_by_|\(id=\?\)/.test(step))).toEqual([]);
  });

  it('walks the ids in order when it has no filter', async () => {
    expect(await list({})).toEqual([expect.stringMatching(/^SCAN main.Session USING INDEX/)]);
  });

  it('looks for text within a project', async () => {
    expectSearch(await list({ projectId: 'default', text: 'hello' }), ['projectId']);
  });

  it('looks for text in an index alone', async () => {
    expect((await list({ text: 'hello' }))[0]).toMatch(/^SCAN main.Session USING COVERING INDEX/);
  });

  it('searches by project for a member of many', async () => {
    const sight = { ...MEMBER, projectId: ['a', 'b', 'c', 'd', 'e'] };
    expectSearchThenSort(await list({}, { sight }), ['projectId']);
  });
});

describe('a usage sum', () => {
  it.each(['agent', 'user', 'profile'])(
    'of the installation by %s reads an index alone',
    async (grouping) => {
      expect(await sum({}, grouping)).toContainEqual(expect.stringMatching(/USING COVERING INDEX/));
      expect(await sum({}, grouping)).not.toContainEqual(expect.stringMatching(/TEMP B-TREE/));
    },
  );

  it.each([undefined, 'day'])(
    'of the installation, grouped by %s, searches by the period',
    async (grouping) => expectSearch(await sum({ until: 1 }, grouping), ['createdDay']),
  );

  it('of an agent searches by it', async () => expectSearch(await sum({ agentId: 'agent' }), ['agentId']));

  it("of a member's own searches by the creator", async () =>
    expectSearch(await sum({ createdBy: 'me' }, undefined, MEMBER), ['createdBy']));

  it.each(['agent', 'user', 'profile', 'day'])(
    "of a member's own by %s searches by the creator",
    async (grouping) => expectSearchThenSort(await sum({ createdBy: 'me' }, grouping, MEMBER), ['createdBy']),
  );
});

describe('work', () => {
  it('is claimed for one profile in the order of an index', async () =>
    expectSearch(await claim(['fake']), ['claimableSince']));

  it('is claimed for several profiles by an index', async () =>
    expectSearchThenSort(await claim(['fake', 'other']), ['claimableSince']));

  it.each(['leaseEpoch', 'deadline'])('that is due is found by %s', async (column) => {
    const heartbeats = { leaseSeconds: 30, silent: async () => [], diedWithItsServer: () => false };
    const saga = new TimersSaga(readModels, heartbeats as any);
    expectSearch(await stepsOf(() => saga['sweep']()), [column]);
  });
});
