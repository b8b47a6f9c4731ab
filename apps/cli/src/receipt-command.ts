import { type Accepted, type Receipt, type Turnlog, waitForReceipt } from '@turnlog/sdk';
import type { Command } from 'commander';
import { notBlank } from './arguments.js';
import { showAndAsk } from './ask.js';
import { clientCommand, withClient } from './client-command.js';
import { hint } from './hint.js';
import { print, printJson, tellOutage } from './output.js';
import { deadlineOf, explainLongWait, timeoutOption, type WaitFlags } from './waiting.js';

/** A command that asks something of a session and gets a receipt. */
export function receiptCommand(name: string, description: string): Command {
  return clientCommand(name)
    .description(description)
    .argument('<id>', 'the session', notBlank)
    .addOption(timeoutOption('what was asked'))
    .option('--json', 'print the settled receipt as one line of JSON');
}

/** Sends the request, waits for its receipt, and says how it ended. */
export function settle(
  sessionId: string,
  flags: WaitFlags,
  send: (client: Turnlog) => Promise<Accepted>,
): Promise<void> {
  return withClient(flags, async (client) => {
    const { receipt_id } = await send(client);
    const receipt = await settled(client, sessionId, receipt_id, flags);
    if (flags.json) await printJson(receipt);
    if (receipt.error)
      throw new Error(`The ${receipt.operation} failed. ${receipt.error.message} (${receipt.error.code})`);
    if (!flags.json) await print(`${outcomeOf(receipt, sessionId, flags)}\n`);
  });
}

async function settled(
  client: Turnlog,
  sessionId: string,
  receiptId: string,
  flags: WaitFlags,
): Promise<Receipt> {
  const signal = deadlineOf(flags);
  const stopExplaining = explainLongWait(
    client,
    sessionId,
    (awaited) => `Accepted, and waiting for ${awaited}. Ctrl-C does not take it back.`,
  );
  try {
    const onRequest = showAndAsk(sessionId, flags);
    return await waitForReceipt(client, receiptId, { signal, onRequest, onOutage: tellOutage });
  } catch (cause) {
    if (!signal?.aborted) throw cause;
    throw new Error(`Receipt ${receiptId} was accepted, and has not settled after ${flags.timeout} s.`, {
      cause,
    });
  } finally {
    stopExplaining();
  }
}

const PAST_OF: Record<string, string> = { allow: 'allowed', deny: 'denied', answer: 'answered' };

function outcomeOf({ result }: Receipt, sessionId: string, flags: WaitFlags): string {
  const { request_id, action, turn_id, terminal, no_op, admission_state } = result!;
  if (request_id) return `Request ${request_id} is ${PAST_OF[action as string]}.`;
  if (turn_id) return `Turn ${turn_id} ${no_op ? 'had already ended' : 'ended'} ${terminal}.`;
  if (admission_state !== 'recovery_required') return `The session is ${admission_state}.`;
  return `The run is killed, and its turn's outcome is unknown. Decide: ${hint(`recover ${sessionId} DECISION --reason TEXT`, flags)}`;
}
