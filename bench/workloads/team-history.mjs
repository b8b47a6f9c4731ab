// Sessions with whole turns, decided by the built domain and written straight into the log:
// over HTTP they would take an hour.
import assert from 'node:assert/strict';
import { monotonicFactory } from 'ulid';
import * as domain from '../../dist/libs/domain/src/index.js';
import { EMPTY_STREAM, seal } from '../../dist/libs/engine/src/sealing.js';
import { chunkOf, eventsOf, sessionStream, WORKSPACE_STREAM } from '../../dist/libs/log/src/index.js';
import { payloadOf } from '../events.mjs';

const SESSIONS_AT_ONCE = 200;
/** Keeps an append of a session with many turns within the size that one may have. */
const COMMANDS_AN_APPEND = 200;

async function readWorkspace(log) {
  const workspace = domain.emptyWorkspace();
  const chunk = await log.read(WORKSPACE_STREAM, { afterSeq: 0, maxBytes: 1e6 });
  for (const event of eventsOf(chunk)) domain.applyToWorkspace(workspace, event);
  return workspace;
}

/** What an agent does in a turn: it speaks, calls a tool that a person allows, and speaks again. */
function* workOf(lease, turnNumber) {
  const turnId = String(turnNumber);
  let batch = (turnNumber - 1) * 4;
  let n = turnNumber * 100;
  const numbered = (type, fields) => ({ type, lease, turnId, batch: ++batch, ...fields });
  const content = (type, fields) => ({ type, payloadJson: JSON.stringify({ ...payloadOf(n++), ...fields }) });
  const speech = () => [...Array.from({ length: 4 }, () => content('assistant_delta')), content('assistant')];
  const [toolUseId, tool, input] = [`call-${turnId}`, 'Bash', { command: 'npm test' }];

  yield numbered('appendOutput', {
    events: [...speech(), content('tool_use', { id: toolUseId, name: tool, input })],
  });
  yield numbered('openRequest', {
    request: { kind: 'permission', tool, toolUseId, inputJson: JSON.stringify(input) },
  });
  yield { type: 'answer', requestId: turnId, reply: { kind: 'permission', action: 'allow', reason: null } };
  yield numbered('appendOutput', {
    events: [content('tool_result', { tool_use_id: toolUseId, is_error: false })],
  });
  yield numbered('appendOutput', { events: speech() });
}

function* commandsOf(workspace, caller, { wanted, usage, turnCount = 1, hasOutput }) {
  const lease = { epoch: 1, holder: caller.by };
  const price = workspace.prices.get(usage.model);
  yield domain.planSession(workspace, { kind: 'criativa', traceParent: null, ...wanted }, caller);
  yield { type: 'claim', workerId: 'bench' };
  for (let number = 1; number <= turnCount; number++) {
    const turn = { lease, turnId: String(number) };
    if (number > 1) yield { type: 'sendMessage', message: wanted.message };
    yield { type: 'startTurn', ...turn };
    if (hasOutput) yield* workOf(lease, number);
    yield { type: 'endTurn', ...turn, status: 'completed', reason: null, usage, price };
  }
  yield { type: 'release', lease };
}

/** The events of each command of a session. */
function appendsOf(workspace, id, plan) {
  const caller = domain.callerOfLogin(workspace, 'bench', plan.userId);
  const appends = [];
  let session = null;
  for (const command of commandsOf(workspace, caller, plan)) {
    const drafts = domain.decide(session, command, Date.now());
    assert.ok(drafts.length > 0, `${command.type} recorded nothing: ${drafts.message}`);
    appends.push(seal(id, appends.at(-1)?.at(-1) ?? EMPTY_STREAM, drafts, caller));
    session = domain.evolveAll(session, appends.at(-1));
  }
  return appends;
}

/**
 * Writes a session for each plan, until the plans end or the log has `maxEvents`, and gives the `id`, `plan`
 * and `eventCount` of each. A session with output has an append for each command, between those of others.
 */
export async function writeHistory(log, plans, maxEvents = Infinity) {
  const workspace = await readWorkspace(log);
  const newId = monotonicFactory();
  const remainingPlans = plans[Symbol.iterator]();
  const sessions = [];
  let total = 0;

  async function writeOneAfterAnother() {
    for (let plan; total < maxEvents && (plan = remainingPlans.next().value);) {
      const id = newId();
      const appends = appendsOf(workspace, id, plan);
      const eventCount = appends.at(-1).at(-1).seq;
      sessions.push({ id, plan, eventCount });
      total += eventCount;
      const step = plan.hasOutput ? 1 : COMMANDS_AN_APPEND;
      for (let at = 0; at < appends.length; at += step)
        await log.append(chunkOf(sessionStream(id), appends.slice(at, at + step).flat()));
    }
  }
  await Promise.all(Array.from({ length: SESSIONS_AT_ONCE }, writeOneAfterAnother));
  return sessions;
}
