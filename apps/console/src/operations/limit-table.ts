import type { Limits } from '@turnlog/sdk';
import { bytes, count, dollars } from '../parts/format.js';
import { duration } from '../parts/duration.js';

export interface Limit {
  name: keyof Limits;
  label: string;
  unit: string;
  /** What happens at the limit. */
  effect: string;
  canBeLifted?: boolean;
  show(value: string): string;
}

export const LIMITS: Limit[] = [
  {
    name: 'session_cost_limit_usd',
    label: 'Cost of a session',
    unit: 'Dollars',
    effect: 'The turn is interrupted, and none starts until the budget is raised.',
    canBeLifted: true,
    show: dollars,
  },
  {
    name: 'session_token_limit',
    label: 'Tokens of a session',
    unit: 'Tokens',
    effect: 'The turn is interrupted, and none starts until the budget is raised.',
    canBeLifted: true,
    show: (value) => count(Number(value)),
  },
  {
    name: 'max_turn_seconds',
    label: 'Length of a turn',
    unit: 'Seconds',
    effect: 'The turn fails.',
    show: (value) => duration(Number(value)),
  },
  {
    name: 'queued_input_limit_per_session',
    label: 'Queued messages of a session',
    unit: 'Messages',
    effect: 'More messages are refused.',
    show: (value) => count(Number(value)),
  },
  {
    name: 'transcript_limit_bytes',
    label: 'Transcript of a session',
    unit: 'Bytes',
    effect: 'New input is refused. The session warns from 80%.',
    show: (value) => bytes(Number(value)),
  },
  {
    name: 'storage_limit_bytes',
    label: 'Storage for all messages',
    unit: 'Bytes',
    effect: 'New messages are refused in every session.',
    canBeLifted: true,
    show: (value) => bytes(Number(value)),
  },
];
