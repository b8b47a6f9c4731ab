import pLimit, { type LimitFunction } from 'p-limit';

const AT_ONCE = 8;

/**
 * For a read that gathers megabytes before there is an answer to charge. Sending stays outside it, or a few
 * clients that have stopped reading would hold up all others.
 */
export const limitGathering = (): LimitFunction => pLimit(AT_ONCE);
