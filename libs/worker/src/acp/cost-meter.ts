import type { Cost } from '@agentclientprotocol/sdk/unstable';

const DECIMALS = 12;
const FIXED = new Intl.NumberFormat('en-US', {
  useGrouping: false,
  minimumFractionDigits: DECIMALS,
  maximumFractionDigits: DECIMALS,
});

export interface Spending {
  readonly usd: string;
  /** False if it may have been more. */
  readonly isExact: boolean;
}

/** Turns an agent's running total into differences. Some agents keep the total when they restart, and some do not. */
export class CostMeter {
  private hasRestarted = false;
  private isBaseKnown = true;

  constructor(
    /** In picodollars. */
    public total: bigint,
    /** The total was once seen to fall after a restart. */
    public beginsAtZero: boolean,
  ) {}

  /** What was spent since the last reading. Nothing if the cost is in another unit. */
  read(cost: Cost | null | undefined): Spending | undefined {
    const total = picodollarsOf(cost);
    if (total === undefined) return undefined;
    const hasFallen = total < this.total;
    const spending = {
      usd: dollarsOf(hasFallen ? total : total - this.total),
      isExact: hasFallen || this.isBaseKnown,
    };
    this.beginsAtZero ||= hasFallen && this.hasRestarted;
    this.countFrom(total);
    return spending;
  }

  noteNewSession(): void {
    this.countFrom(0n);
  }

  /** `cost` is the last that the agent gave while it reopened its session: nothing new, but where it counts from. */
  noteRestart(cost: Cost | null | undefined): void {
    const told = picodollarsOf(cost);
    this.beginsAtZero ||= told !== undefined && told < this.total;
    this.total = told ?? (this.beginsAtZero ? 0n : this.total);
    this.isBaseKnown = told !== undefined || this.total === 0n;
    this.hasRestarted = true;
  }

  private countFrom(total: bigint): void {
    this.total = total;
    this.isBaseKnown = true;
    this.hasRestarted = false;
  }
}

function picodollarsOf(cost: Cost | null | undefined): bigint | undefined {
  if (cost?.currency.toUpperCase() !== 'USD' || cost.amount < 0) return undefined;
  return BigInt(FIXED.format(cost.amount).replace('.', ''));
}

function dollarsOf(picodollars: bigint): string {
  const digits = String(picodollars).padStart(DECIMALS + 1, '0');
  return `${digits.slice(0, -DECIMALS)}.${digits.slice(-DECIMALS)}`.replace(/\.?0*$/, '');
}
