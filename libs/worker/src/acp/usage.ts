import type { Cost, Usage } from '@agentclientprotocol/sdk/unstable';
import type { UsageReport } from '@turnlog/sdk';

const DECIMALS = 12;
const FIXED = new Intl.NumberFormat('en-US', {
  useGrouping: false,
  minimumFractionDigits: DECIMALS,
  maximumFractionDigits: DECIMALS,
});

/** Turns an agent's running total into exact differences. */
export class CostMeter {
  /** `total` is in picodollars. */
  constructor(public total: bigint) {}

  /** The dollars spent since the last reading. Nothing if the cost is in another unit. */
  read(cost: Cost | null | undefined): string | undefined {
    const total = picodollarsOf(cost);
    if (total === undefined) return undefined;
    // A total that fell was counted anew, as by an agent that keeps it only in memory.
    const spent = total < this.total ? total : total - this.total;
    this.total = total;
    const digits = String(spent).padStart(DECIMALS + 1, '0');
    return `${digits.slice(0, -DECIMALS)}.${digits.slice(-DECIMALS)}`.replace(/\.?0*$/, '');
  }

  /** What the agent says while it reopens a session is nothing new, but shows where it counts from. */
  noteRestart(cost: Cost | null | undefined): void {
    const total = picodollarsOf(cost);
    if (total === 0n) this.total = total;
  }
}

function picodollarsOf(cost: Cost | null | undefined): bigint | undefined {
  if (cost?.currency.toUpperCase() !== 'USD' || cost.amount < 0) return undefined;
  return BigInt(FIXED.format(cost.amount).replace('.', ''));
}

export function tokensOf(usage: Usage): Omit<UsageReport, 'model'> {
  return {
    input_tokens: usage.inputTokens + (usage.cachedWriteTokens ?? 0),
    output_tokens: usage.outputTokens + (usage.thoughtTokens ?? 0),
    cached_tokens: usage.cachedReadTokens ?? 0,
  };
}
