import {
  close,
  create,
  end,
  expire,
  interrupt,
  moveTo,
  pause,
  recover,
  resume,
  running,
  send,
  terminate,
} from '../../test/commands.js';
import { given } from '../../test/given.js';
import { cannotRestore, inState } from '../../test/histories.js';
import { succeeded, SUPERSEDED } from '../../test/outcomes.js';
import { parseReceiptId, receiptId } from './receipt-ids.js';
import { messageReceipt } from './receipts.js';
import { findTurn } from './state.js';

const receiptAfter = (...history: Parameters<typeof given>) =>
  messageReceipt(findTurn(given(...history).session, '1')!);

describe("a message's receipt", () => {
  it('names the request and the event that accepted it', () => {
    expect(receiptAfter(create({ message: 'hi' }))).toMatchObject({ operation: 'create_session', seq: 3 });
    expect(receiptAfter(create(), send())).toMatchObject({ operation: 'send_message', seq: 3 });
  });

  it('stays accepted while the turn is open', () =>
    expect(receiptAfter(running())).toMatchObject({ status: 'accepted', result: null, error: null }));

  it('succeeds when the turn completes', () =>
    expect(receiptAfter(running(), end('1'))).toMatchObject({
      status: 'succeeded',
      result: { turn_id: '1', status: 'completed' },
      error: null,
    }));

  it.each([
    ['TURN_FAILED', [...running(), end('1', { status: 'failed' })]],
    ['TURN_INTERRUPTED', [...running(), end('1', { status: 'interrupted' })]],
    ['TURN_OUTCOME_UNKNOWN', [...running(), expire()]],
    ['TURN_CANCELLED', [create(), send(), moveTo('closing')]],
  ])('fails with %s', (code, history) =>
    expect(receiptAfter(history)).toMatchObject({ status: 'failed', error: { code } }),
  );
});

describe('a receipt id', () => {
  it('names its session and seq', () =>
    expect(parseReceiptId(receiptId('S', 42))).toEqual({ sessionId: 'S', seq: 42 }));

  it.each(['', 'S', 'S-0', 'S-01', '-1', 'S-1-2', 'S-99999999999'])('is not %j', (id) =>
    expect(parseReceiptId(id)).toBeUndefined(),
  );
});

it("a message's receipt stays as it settled when a person judges its turn", () =>
  expect(given(running(), expire(), recover('confirm_completed')).receipts('create_session')).toMatchObject([
    { status: 'failed', error: { code: 'TURN_OUTCOME_UNKNOWN' } },
  ]));

describe("a control's receipt", () => {
  const interrupting = [...running(), interrupt()];

  it.each([
    ['pause', 'a resume', [...inState.pausing, resume()]],
    ['pause', 'a terminate', [...inState.pausing, terminate(1)]],
    ['pause', 'a lost worker', [...inState.pausing, expire()]],
    ['pause', 'a transition', [...inState.pausing, moveTo('closing')]],
    ['resume', 'a terminate', [...inState.resuming, terminate(2)]],
    ['resume', 'failed restores', cannotRestore],
    ['resume', 'a transition', [...inState.resuming, moveTo('closing')]],
    ['terminate', 'an abnormal close', [...inState.stopping, moveTo('closed_abnormally')]],
    ['close', 'a terminate', [...inState.closing, terminate(1)]],
    ['close', 'a lost worker', [...inState.closing, expire()]],
    ['interrupt', 'a terminate', [...interrupting, terminate()]],
    ['interrupt', 'a lost worker', [...interrupting, expire()]],
    ['interrupt', 'an abnormal close', [...interrupting, moveTo('closed_abnormally')]],
  ])('of a %s is superseded by %s', (operation, _, history) =>
    expect(given(history).receipts(operation)).toMatchObject([SUPERSEDED]),
  );

  it.each([[[pause()]], [[pause(), resume()]], [[close()]], [[moveTo('closing')]]])(
    'of an interrupt outlasts controls that let the turn end (%#)',
    (steps) =>
      expect(
        given(interrupting, steps, end('1', { status: 'interrupted' })).receipts('interrupt'),
      ).toMatchObject([succeeded({ terminal: 'interrupted' })]),
  );
});
