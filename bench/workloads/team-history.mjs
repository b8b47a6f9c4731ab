// Sessions with a whole turn each, decided by the built domain and written straight into the log:
// over HTTP they would take an hour.
import assert from 'node:assert/strict';
import { monotonicFactory } from 'ulid';
import * as domain from '../../dist/libs/domain/src/index.js';
import { EMPTY_STREAM, seal } from '../../dist/libs/engine/src/sealing.js';
import { chunkOf, eventsOf, sessionStream, WORKSPACE_STREAM } from '../../dist/libs/log/src/index.js';

const APPENDS_AT_ONCE = 1000;

async function readWorkspace(log) {
  const workspace = domain.emptyWorkspace();
  const chunk = await log.read(WORKSPACE_STREAM, { afterSeq: 0, maxBytes: 1e6 });
  for (const event of eventsOf(chunk)) domain.applyToWorkspace(workspace, event);
  return workspace;
}

function eventsOfSession(workspace, id, { userId, wanted, usage }) {
  const caller = domain.callerOfLogin(workspace, 'bench', userId);
  const turn = { lease: { epoch: 1, holder: caller.by }, turnId: '1' };
  const price = workspace.prices.get(usage.model);
  const events = [];
  let session = null;
  for (const command of [
    domain.planSession(workspace, { kind: 'criativa', traceParent: null, ...wanted }, caller),
    { type: 'claim', workerId: 'bench' },
    { type: 'startTurn', ...turn },
    { type: 'endTurn', ...turn, status: 'completed', reason: null, usage, price },
    { type: 'release', lease: turn.lease },
  ]) {
    const drafts = domain.decide(session, command, Date.now());
    assert.ok(drafts.length > 0, `${command.type} recorded nothing: ${drafts.message}`);
    const sealed = seal(id, events.at(-1) ?? EMPTY_STREAM, drafts, caller);
    session = domain.evolveAll(session, sealed);
    events.push(...sealed);
  }
  return events;
}

/** Gives the id of each plan's session. */
export async function writeHistory(log, plans) {
  const workspace = await readWorkspace(log);
  const newId = monotonicFactory();
  const ids = [];
  const appends = [];
  for (const plan of plans) {
    const id = newId();
    ids.push(id);
    appends.push(log.append(chunkOf(sessionStream(id), eventsOfSession(workspace, id, plan))));
    if (appends.length === APPENDS_AT_ONCE) await Promise.all(appends.splice(0));
  }
  await Promise.all(appends);
  return ids;
}
