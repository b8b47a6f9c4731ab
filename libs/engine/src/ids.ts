import { randomInt } from 'node:crypto';
import { monotonicFactory } from 'ulid';

const RANGE = 2 ** 32;

/** ULIDs that sort in the order they were made, even within a millisecond. `randomInt` draws from a pool, so it is cheap. */
export const newId: () => string = monotonicFactory(() => randomInt(RANGE) / RANGE);
