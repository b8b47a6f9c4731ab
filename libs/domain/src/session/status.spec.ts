import {
  append,
  ask,
  cancel,
  claim,
  content,
  create,
  end,
  expire,
  leaseOf,
  moveTo,
  pause,
  recover,
  release,
  resume,
  running,
  send,
  start,
  tick,
} from '../../test/commands.js';
import { wait } from '../../test/given.js';
import { cannotStart, failedStarts, inState } from '../../test/histories.js';
import { viewAfter } from '../../test/outcomes.js';

const limits = { transcript_limit_bytes: 1000 };
const fill = append([content('note', { text: 'x'.repeat(850) })]);

it.each([
  ['needs_input', 'a request while pausing', [...running(), ask(), pause()]],
  ['running', 'a turn that is being killed', inState.stopping],
  ['failed', 'a lost worker, with input waiting', [...running(), send(), expire()]],
  ['failed', 'three failed starts', cannotStart],
  ['failed', 'a worker lost while closing', [...inState.closing, expire()]],
  ['queued', 'resuming with no input', inState.resuming],
  ['queued', 'input after an interrupt', [...running(), send(), end('1', { status: 'interrupted' })]],
  ['stopped', 'paused with input waiting', [create(), send(), pause()]],
  ['stopped', 'a terminated run', [...inState.stopping, release()]],
  ['stopped', 'closed', inState.closed],
  ['idle', 'a cancelled turn', [create(), send(), cancel('1')]],
])('the status is %s for %s', (status, _, history) => expect(viewAfter(history).status).toBe(status));

it('attention is the first that applies, as troubles pile up', () => {
  const lease = leaseOf(3);
  const troubles = [
    ['CONTEXT_GAP', [...running({ limits }), send(), expire(), recover('abandon'), resume()]],
    ['TRANSCRIPT_LIMIT', [fill]],
    ['STARTUP_FAILED', failedStarts(1, 2)],
    ['PAUSE_BLOCKED', [wait(60), tick(), claim(), start('2', lease), pause(2), wait(60), tick()]],
    ['WORKER_LOST', [expire(3)]],
    ['CLOSED_ABNORMALLY', [moveTo('closed_abnormally', 'exception')]],
  ] as const;
  const codes = troubles.map(
    (_, last) => viewAfter(...troubles.slice(0, last + 1).map(([, steps]) => [...steps])).attention?.code,
  );
  expect(codes).toEqual(troubles.map(([code]) => code));
});
