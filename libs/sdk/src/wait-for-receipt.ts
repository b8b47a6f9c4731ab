import type { Turnlog } from './client.js';
import { waitForTurn } from './wait-for-turn.js';
import { type WaitOptions, watch } from './watch.js';
import type { Receipt } from './wire.js';

const MESSAGES = ['create_session', 'send_message'];
/** These wait for the running turn, so a request of that turn holds them up. */
const DRAINS = ['pause', 'close'];

/** Gives the receipt once it has succeeded or failed. Throws a `BlockedError` if that takes a person. */
export async function waitForReceipt(
  client: Turnlog,
  receiptId: string,
  options: WaitOptions = {},
): Promise<Receipt> {
  const receipt = await client.receipts.get(receiptId, options);
  if (receipt.status !== 'accepted') return receipt;

  // The id names the session, and the event that accepted the request.
  const [sessionId, seq] = receipt.receipt_id.split('-') as [string, string];
  if (MESSAGES.includes(receipt.operation)) {
    await waitForTurn(
      client,
      sessionId,
      await turnQueuedAt(client, sessionId, Number(seq), options),
      options,
    );
  } else {
    const unblockable = { ...options, keepWaiting: true, onRequest: undefined };
    await untilSettled(
      client,
      sessionId,
      Number(seq),
      DRAINS.includes(receipt.operation) ? options : unblockable,
    );
  }
  return client.receipts.get(receiptId, options);
}

async function turnQueuedAt(
  client: Turnlog,
  sessionId: string,
  seq: number,
  options: WaitOptions,
): Promise<string> {
  const events = client.sessions.events.list(sessionId, { ...options, afterSeq: seq - 1 });
  const { value: queued } = await events.next();
  await events.return(undefined);
  return queued.turnId;
}

async function untilSettled(
  client: Turnlog,
  sessionId: string,
  seq: number,
  options: WaitOptions,
): Promise<void> {
  const session = await client.sessions.get(sessionId, options);
  for await (const { type, payload } of watch(client, session, { ...options, afterSeq: seq })) {
    if (type === 'receipt.settled' && payload.receipt_seq === seq) return;
  }
}
