import type { Draft } from '../event.js';
import {
  ask,
  end,
  expire,
  interrupt,
  moveTo,
  output,
  pause,
  PERMISSION,
  release,
  running,
  send,
  terminate,
  toolUse,
} from '../../test/commands.js';
import { given, recorded } from '../../test/given.js';
import { decide } from './decide.js';
import { evolve } from './evolve.js';

// More than the rest of a line takes in an engine event: ids, actor, caller, time and hash.
const ENVELOPE_BYTES = 400;
// The most that queued_input_limit_per_session can be set to.
const LONGEST_QUEUE = 500;
// Six bytes each in JSON.
const nuls = (count: number) => '\u0000'.repeat(count);

/** Repeats a command until the rules refuse it, so that the test follows the caps wherever they are set. */
function fillUp(history: ReturnType<typeof running>, commandOf: (index: number) => (typeof history)[number]) {
  let { session } = given(history);
  for (let index = 0; index < 2000; index++) {
    const command = commandOf(index);
    const decision = decide(session, command, 0);
    if (!Array.isArray(decision)) return index;
    history.push(command);
    session = decision.reduce((state, draft) => evolve(state, recorded(draft, state.lastSeq + 1)), session);
  }
  throw new Error('There is no cap.');
}

describe('the ending of a turn with as much open as can be', () => {
  const history = running({ limits: { queued_input_limit: LONGEST_QUEUE } });
  const calls = fillUp(history, (index) =>
    output([toolUse(String(index).padEnd(256, nuls(1)))], { batch: index + 1 }),
  );
  const requests = fillUp(history, (index) => ask(PERMISSION, { batch: calls + index + 1 }));
  const interrupts = fillUp(history, () => interrupt());
  const queued = fillUp(history, () => send());

  it('has all of it open', () => {
    expect(Math.min(calls, requests, interrupts)).toBeGreaterThan(1);
    expect(queued).toBe(LONGEST_QUEUE);
  });

  const usage = { model: nuls(200), input_tokens: 1e9, output_tokens: 1e9, cached_tokens: 1e9 };
  it.each([
    ['its worker', [pause()], end('1', { usage, reason: nuls(1000), checkpointState: nuls(64 * 1024) })],
    ['a lost worker', [pause()], expire()],
    ['a terminate', [terminate()], release()],
    ['an abnormal close', [pause()], moveTo('closed_abnormally', nuls(1000))],
  ])('fits in one append, by %s', (_, before, ending) => {
    const drafts = given(history, before).when(ending).decision as Draft[];
    const bytes = drafts.reduce(
      (sum, { payloadJson }) => sum + ENVELOPE_BYTES + Buffer.byteLength(payloadJson),
      0,
    );
    expect(drafts.length).toBeGreaterThan(calls + requests);
    expect(drafts.length).toBeLessThanOrEqual(1000);
    expect(bytes).toBeLessThanOrEqual(1_000_000);
  });
});
