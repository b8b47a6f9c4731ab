// Each expected error is missing if a type has decayed to `any`.
import { Turnlog, TurnlogError, waitForTurn } from 'turnlog/sdk';

const client = new Turnlog({ url: 'http://127.0.0.1:3000', key: 'key' });
const { session_id, turn_id } = await client.sessions.create({ message: 'hello' });
const turn = await waitForTurn(client, session_id, turn_id);
export const completed: boolean = turn.status === 'completed';

// @ts-expect-error A message is text.
await client.sessions.create({ message: 1 });
// @ts-expect-error No turn has this status.
export const done = turn.status === 'done';
// @ts-expect-error No error has this code.
export const isMisspelt = (error: TurnlogError): boolean => error.code === 'NOT_FUOND';
