import { create, end, expire, moveTo, running, send } from '../../test/commands.js';
import { given } from '../../test/given.js';
import { messageReceipt, parseReceiptId, receiptId } from './receipts.js';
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
