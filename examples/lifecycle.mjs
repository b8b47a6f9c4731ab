// One session through its whole life, with the fake agent. Start a server, then:
//   TURNLOG_KEY=$(cat .turnlog/owner.key) node examples/lifecycle.mjs
import { followTurn, Turnlog, waitForReceipt, waitForTurn } from 'turnlog/sdk';

const client = new Turnlog({
  url: process.env.TURNLOG_URL ?? 'http://127.0.0.1:3000',
  key: process.env.TURNLOG_KEY,
});
const { sessions } = client;

const { session_id: id, turn_id: first } = await sessions.create({ message: 'hello' });
console.log('message:', (await waitForTurn(client, id, first)).status);

/** The fake agent follows a script that is sent as the message. */
async function sendScript(script) {
  const message = `GATE-SPEC ${JSON.stringify({ id: 'walk', steps: [], final: 'done', ...script })}`;
  return (await sessions.messages.send(id, { message })).turn_id;
}

async function startLongTurn() {
  const turnId = await sendScript({ finalDelayMs: 600_000 });
  for await (const event of followTurn(client, id, turnId)) if (event.type === 'turn.started') break;
  return turnId;
}

/** A control names the revision that its sender saw, and its receipt tells how it ended. */
async function control(name, send) {
  const { revision } = await sessions.get(id);
  const { receipt_id } = await send({ expected_revision: revision });
  const { result, error } = await waitForReceipt(client, receipt_id);
  console.log(`${name}:`, error?.code ?? result.admission_state);
}

// Without onRequest, this wait would throw a BlockedError: the turn cannot end until someone answers.
const asking = await sendScript({ steps: [{ tool: 'Bash', input: { command: 'ls' } }] });
const allowed = await waitForTurn(client, id, asking, {
  onRequest({ tool, input }) {
    console.log('allowing', tool, JSON.stringify(input));
    return { action: 'allow' };
  },
});
console.log('permission:', allowed.status);

const long = await startLongTurn();
await sessions.interrupt(id, { target_turn_id: long });
console.log('interrupt:', (await waitForTurn(client, id, long)).status);

await control('pause', (body) => sessions.pause(id, body));
await control('resume', (body) => sessions.resume(id, body));

// Nobody knows what a killed turn had done, so a person has to say what became of it.
const killed = await startLongTurn();
await control('terminate', (body) => sessions.terminate(id, body));
const decision = { decision: 'abandon', target_turn_id: killed, reason: 'It had changed nothing.' };
await control('recovery', (body) => sessions.recoveryDecisions.create(id, { ...body, ...decision }));

await control('close', (body) => sessions.close(id, body));
console.log(`Replay it: turnlog replay ${id}`);
