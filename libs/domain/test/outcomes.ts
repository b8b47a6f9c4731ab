import { runView } from '../src/index.js';
import { given } from './given.js';

export const viewAfter = (...history: Parameters<typeof given>) => runView(given(...history).session);

export const ended = (turnId: string, status: string) => ({
  type: 'turn.ended',
  turnId,
  payload: { status },
});

export const ACCEPTED = { status: 'accepted', result: null, error: null };
export const SUPERSEDED = { status: 'failed', error: { code: 'CONTROL_SUPERSEDED' } };
export const succeeded = (result: object) => ({ status: 'succeeded', result, error: null });
