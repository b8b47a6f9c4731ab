import { setTimeout as sleep } from 'node:timers/promises';

const PAUSES_MS = [0, 100, 400];
/** No resend starts later than this, so that a store that is down gives a 503 and not a hang. */
const PATIENCE_MS = 4000;

/** After a lost reply only sending the very same thing again can tell whether it was stored. */
export async function resending<Result>(
  send: () => Promise<Result>,
  mayPass: (error: unknown) => boolean,
): Promise<Result> {
  const deadline = performance.now() + PATIENCE_MS;
  for (const pause of PAUSES_MS) {
    try {
      return await send();
    } catch (error) {
      if (!mayPass(error) || performance.now() + pause > deadline) throw error;
      await sleep(pause);
    }
  }
  return send();
}
