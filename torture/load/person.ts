import { eventually } from '../patience.js';
import type { Client } from './client.js';
import { answerRequest, control, decideRecovery, sendMessage } from './intents.js';

/** Does what only a person can, if the session waits for that: an approval, a recovery decision or a resume. */
export async function attendTo(client: Client, session) {
  const { id, status, admission_state: state, attention } = session;
  if (status === 'needs_input' && state !== 'stopping') {
    const pending = await client.caller.read(`/v1/sessions/${id}/pending-requests`);
    for (const { request_id } of pending?.items ?? [])
      await client.write(answerRequest(id, request_id, client.random.pick(['allow', 'deny'])));
  } else if (state === 'recovery_required') {
    const decisions = attention.turn_id ? ['abandon', 'confirm_completed'] : ['retry_restore'];
    await client.write(decideRecovery(session, client.random.pick(decisions)));
  } else if (state === 'paused' || state === 'stopped') await client.write(control(session, 'resume'));
}

/**
 * Takes a session to its close, or through one new turn. It does nothing that the engine should do by itself, so a
 * session that waits for a worker or a timer in vain stays as it is. Gives what is wrong with it then.
 */
export async function seeThrough(client: Client, sessionId: string) {
  let session;
  let turnId: string | undefined;
  const isThrough = await eventually(async () => {
    session = await client.look(sessionId);
    if (!session) return false;
    if (session.admission_state === 'closed') return true;
    await attendTo(client, session);
    if (session.admission_state !== 'active' || !['idle', 'stopped'].includes(session.status)) return false;

    const turn = turnId && (await client.caller.read(`/v1/sessions/${sessionId}/turns/${turnId}`));
    if (turn?.status === 'completed' && turn.terminal_reason === null) return true;
    // On a busy machine even this turn may lose its short lease.
    turnId = (await client.write(sendMessage(sessionId, { steps: 1, asks: false }))).place.turnId;
    return false;
  });
  return isThrough ? undefined : `Session ${sessionId} runs no new turn: ${JSON.stringify(session)}`;
}
