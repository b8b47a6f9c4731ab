/** What a new installation offers. */
import type { SessionLimits } from '../session/events.js';
import type { Price } from '../session/usage.js';

export const DEFAULT_PROFILE_ID = 'fake';

export const DEFAULT_LIMITS: SessionLimits = {
  queued_input_limit: 100,
  max_turn_seconds: 3600,
  request_timeout_seconds: 1800,
  idle_timeout_seconds: null,
  cost_limit_usd: '25',
  token_limit: null,
  transcript_limit_bytes: 512 * 1024 * 1024,
};

export const DEFAULT_PRICES: ReadonlyMap<string, Price> = new Map([
  ['fake', { input_tokens: '3', output_tokens: '15', cached_tokens: '0.3' }],
]);
