import type { Decision, Draft } from '../event.js';
import { toPicodollars, type Usd } from '../money.js';
import { refuseClosed } from './admission.js';
import { record, recordByEngine } from './events.js';
import type { Evolvers, Session } from './state.js';

/** A limit that is left out stays, and null lifts it. */
export interface SetBudget {
  readonly type: 'setBudget';
  readonly costLimitUsd?: Usd | null;
  readonly tokenLimit?: number | null;
}

/** Which limit the session has reached, if any. */
export function reachedLimit({ usage, limits }: Session): 'cost' | 'tokens' | undefined {
  const { cost_limit_usd: costLimit, token_limit: tokenLimit } = limits;
  if (costLimit !== null && toPicodollars(usage.costUsd) >= toPicodollars(costLimit)) return 'cost';
  return tokenLimit !== null && usage.tokenCount >= tokenLimit ? 'tokens' : undefined;
}

export function setBudget(session: Session, command: SetBudget): Decision {
  const { limits } = session;
  const {
    costLimitUsd: cost_limit_usd = limits.cost_limit_usd,
    tokenLimit: token_limit = limits.token_limit,
  } = command;
  const isSame = cost_limit_usd === limits.cost_limit_usd && token_limit === limits.token_limit;
  return (
    refuseClosed(session) ?? (isSame ? [] : [record('usage.budget_set', { cost_limit_usd, token_limit })])
  );
}

/** Follows a report of usage, and a change of the budget. */
export function enforceBudget(session: Session): Draft[] {
  const { runningTurn, stop, phase } = session;
  if (!runningTurn || stop || phase === 'stopping' || !reachedLimit(session)) return [];
  return [recordByEngine('turn.interrupt_requested', { reason: 'budget_exceeded' }, runningTurn.id)];
}

export const budgetEvolvers: Evolvers<'usage.budget_set'> = {
  'usage.budget_set': ({ limits }, budget, { seq }) => ({
    limits: { ...limits, ...budget },
    gateSeq: seq,
    failedStarts: null,
  }),
};
