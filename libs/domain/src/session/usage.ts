import type { Draft } from '../event.js';
import { addUsd, fromPicodollars, toPicodollars, type Usd } from '../money.js';
import { type PricedTokens, record, type TokenCounts } from './events.js';
import { type Evolvers, openTurnCount, type Session, type Turn, type Usage } from './state.js';

/** Dollars for a million tokens. With at most six decimals, every cost is a whole number of picodollars. */
export type Price = Readonly<Record<keyof TokenCounts, Usd>>;

export interface UsageReport extends TokenCounts {
  readonly model: string;
  /** What the agent itself says that it cost, which beats any price. Null is unknown, and is not priced. */
  readonly cost_usd?: Usd | null;
}

const TOKEN_KINDS = ['input_tokens', 'output_tokens', 'cached_tokens'] as const;
const NO_TOKENS: PricedTokens = { input_tokens: 0, output_tokens: 0, cached_tokens: 0, cost_usd: '0' };

function costOf(tokens: TokenCounts, price: Price): Usd {
  const perMillion = TOKEN_KINDS.reduce(
    (sum, kind) => sum + BigInt(tokens[kind]) * toPicodollars(price[kind]),
    0n,
  );
  return fromPicodollars(perMillion / 1_000_000n);
}

/** The cost goes into the event, so a later price change rewrites nothing. No price means no cost, not zero. */
export function usageReported(turn: Turn, report: UsageReport, price: Price | undefined): Draft {
  const { model, input_tokens, output_tokens, cached_tokens } = report;
  const { cost_usd = price ? costOf(report, price) : null } = report;
  return record('usage.reported', { model, input_tokens, output_tokens, cached_tokens, cost_usd }, turn.id);
}

function addTokens(sum: PricedTokens, more: PricedTokens): PricedTokens {
  return {
    input_tokens: sum.input_tokens + more.input_tokens,
    output_tokens: sum.output_tokens + more.output_tokens,
    cached_tokens: sum.cached_tokens + more.cached_tokens,
    cost_usd: sum.cost_usd === null || more.cost_usd === null ? null : addUsd(sum.cost_usd, more.cost_usd),
  };
}

export const usageEvolvers: Evolvers<'usage.reported'> = {
  'usage.reported': ({ usage, runningTurn }, report) => ({
    runningTurn: runningTurn && { ...runningTurn, usage: addTokens(runningTurn.usage ?? NO_TOKENS, report) },
    usage: {
      ...usage,
      costUsd: addUsd(usage.costUsd, report.cost_usd ?? '0'),
      tokenCount: TOKEN_KINDS.reduce((sum, kind) => sum + report[kind], usage.tokenCount),
    },
  }),
};

/** Counts a turn that ran. One with an unknown outcome may have spent more than it had reported. */
export function countEndedTurn(usage: Usage, turn: Turn): Usage {
  if (turn.startedAt === null || turn.endedAt === null) return usage;
  const reported = turn.usage?.cost_usd != null && turn.status !== 'outcome_unknown';
  return {
    ...usage,
    reportedTurnCount: usage.reportedTurnCount + (reported ? 1 : 0),
    unreportedTurnCount: usage.unreportedTurnCount + (reported ? 0 : 1),
    runMilliseconds: usage.runMilliseconds + Date.parse(turn.endedAt) - Date.parse(turn.startedAt),
  };
}

export function isCostComplete(session: Session): boolean {
  return openTurnCount(session) === 0 && session.usage.unreportedTurnCount === 0;
}
