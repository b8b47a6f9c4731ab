import assert from 'node:assert/strict';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { evolveAll, nextDeadline, runView } from '@turnlog/domain';
import { chunkOf, eventsOf, readChunks, sessionStream, SqliteLog } from '@turnlog/log';
import fc from 'fast-check';
import { claim, close, expire, failStart, pause, recover, terminate } from '../../../domain/test/commands.js';
import { openSqliteGenerations, ReadModels } from '../../src/index.js';
import { COMMANDS, creations, moves, obey } from './moves.js';
import { Walk } from './walk.js';

const JUMP_SECONDS = [1, 5, 31, 61, 1801, 3601];
const WORKER_CALLS = [
  'startTurn',
  'confirmReady',
  'appendOutput',
  'openRequest',
  'reportUsage',
  'endTurn',
  'release',
];

const MUST_BE_MET = [
  'created active pausing paused resuming stopping stopped recovery_required closing closed closed_abnormally',
  'abandon confirm_completed start_fresh retry_restore close',
  'WORKER_LOST OUTCOME_UNKNOWN STARTUP_FAILED heartbeat_timeout stop_ignored turn_timeout',
  'answered expired turn_ended kind_cannot_execute session.drain_blocked tool_result',
  'PROFILE_BLOCKED CATALOG_MISMATCH BUDGET_EXCEEDED budget_exceeded session.profile_changed',
].flatMap((facts) => facts.split(' '));

let folder, log, readModels;

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'turnlog-'));
  log = await SqliteLog.open(join(folder, 'log.db'));
  readModels = await ReadModels.open(log, await openSqliteGenerations(join(folder, 'read-models')));
});

afterAll(async () => {
  await readModels.close();
  await log.close();
  await rm(folder, { recursive: true });
});

/** With controls, decisions and time alone: no transition, and no help from a worker. */
function checkWayToClosed(walk: Walk) {
  for (let step = 0; step < 6 && !walk.isClosed; step++) {
    const { revision } = walk.session;
    const isMoved = [close(revision), recover('close', revision), terminate(revision)].some((command) =>
      walk.send(command),
    );
    if (!isMoved) walk.jump(30_000);
  }
  assert.ok(walk.isClosed, `there is a way to closed from ${walk.session.phase}`);
}

/** With a worker and time alone. Only a message may have to wait for a person. */
function checkControlsSettle(walk: Walk) {
  const controls = () =>
    walk.openReceipts.filter((operation) => !/^(create_session|send_message)$/.test(operation));
  for (let step = 0; step < 6 && controls().length > 0; step++) {
    if (!walk.send(obey(walk.session, 0))) walk.jump((nextDeadline(walk.session) ?? walk.now) - walk.now);
  }
  assert.deepEqual(controls(), [], 'the receipt of every control settles');
}

/** Stores the events that are new, and has the projector go on from its rows. */
async function checkReadModels({ id, events, session, turns, receipts }: Walk, storedCount: number) {
  if (storedCount === events.length) return;
  readModels.notice(await log.append(chunkOf(sessionStream(id), events.slice(storedCount))));
  let folded = null;
  for await (const chunk of readChunks(log, sessionStream(id), 0))
    folded = evolveAll(folded, eventsOf(chunk));
  assert.deepEqual(folded, session);

  const db = await readModels.current(async (db) => db);
  const statesIn = async (table, orderBy) =>
    (await table.findMany({ where: { sessionId: id }, orderBy })).map(({ state }) => JSON.parse(state));
  const row = await db.session.findUnique({ where: { id } });
  const view = runView(folded);
  assert.deepEqual(JSON.parse(row.state), folded);
  assert.deepEqual(
    [row.status, row.admissionState, row.attention, row.revision, row.nextSeq],
    [view.status, view.admission_state, view.attention?.code ?? null, view.revision, view.next_seq],
  );
  assert.deepEqual(
    (await statesIn(db.turn, { number: 'asc' })).map(({ status }) => status),
    [...turns.values()].map((status) =>
      status === 'running' && view.status === 'needs_input' ? view.status : status,
    ),
  );
  assert.deepEqual(await statesIn(db.receipt, { seq: 'asc' }), [...receipts.values()]);
}

it('keeps the rules of the lifecycle through any commands, worker calls, resends, losses and clock jumps', async () => {
  const timesMet = new Map<string, number>();
  let count = 0;

  const property = fc.asyncProperty(creations, moves, async (creation, steps) => {
    const walk = new Walk(`S${count++}`, creation);
    const workerCalls = [];
    let storedCount = 0;

    for (const { name, dice } of steps) {
      const { lastSeq } = walk.session;
      if (name === 'jump') walk.jump(JUMP_SECONDS[dice % JUMP_SECONDS.length] * 1000);
      else if (name === 'project') {
        await checkReadModels(walk, storedCount);
        storedCount = walk.events.length;
      } else if (name === 'crashLoop') {
        for (let attempt = 0; attempt < 3 && walk.send(claim()); attempt++) {
          walk.send(failStart(walk.session.lastEpoch));
          walk.jump(5000);
        }
      } else if (name === 'neglect') {
        if (!walk.send(COMMANDS.ask[1](walk.session, dice))) continue;
        if (dice % 2 === 0) walk.send(pause(walk.session.revision));
        walk.jump(1801_000);
      } else if (name === 'resend') {
        const call = workerCalls.at(-1 - (dice % 4));
        if (call) assert.equal(walk.send(call), 0, `a resent ${call.type} records nothing`);
      } else {
        const command = COMMANDS[name][1](walk.session, dice);
        if (walk.send(command) && WORKER_CALLS.includes(command.type)) workerCalls.push(command);
      }
      if (walk.session.lastSeq === lastSeq) continue;
      checkWayToClosed(walk.fork());
      checkControlsSettle(walk.fork());
      // A loss is tried in every state, since chance seldom brings one in the short ones.
      walk.fork().send(expire(walk.session.lastEpoch));
    }

    await checkReadModels(walk, storedCount);
    for (const fact of walk.met) timesMet.set(fact, (timesMet.get(fact) ?? 0) + 1);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });

  expect(MUST_BE_MET.filter((fact) => (timesMet.get(fact) ?? 0) < 3)).toEqual([]);
});
