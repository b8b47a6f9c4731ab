import { setTimeout as sleep } from 'node:timers/promises';
import { logOutage } from '../observability/logger.js';

const PROBE_MS = 2000;

/** What a store answers, or undefined if it is down. A store that is frozen counts as down. */
export function probe<Answer>(asking: Promise<Answer>): Promise<Answer | undefined> {
  const frozen = sleep(PROBE_MS, undefined, { ref: false }).then(() => {
    throw new Error(`No answer within ${PROBE_MS} ms.`);
  });
  return Promise.race([asking, frozen]).catch((error: unknown) => void logOutage(error));
}
