import { Refusal } from '@turnlog/domain';

/** What one caller may take, so that it cannot shut the others out. */
const CALLER_SHARE = 3 / 4;

/** An amount that callers take from and give back. Null stands for all who are not known, who have no share. */
export class Budget {
  readonly maxOfCaller: number;
  private used = 0;
  private readonly usedByCaller = new Map<string | null, number>();
  /** Whose share ran out, with null for the whole. */
  private readonly shortages = new Set<string | null>();

  constructor(
    private readonly max: number,
    private readonly describe: (amount: number) => string,
    private readonly setting: string,
  ) {
    this.maxOfCaller = Math.floor(max * CALLER_SHARE);
  }

  /** Why there is no room for this much more, if there is none. */
  refuse(caller: string | null, amount: number): Refusal | undefined {
    if (caller !== null && (this.usedByCaller.get(caller) ?? 0) + amount > this.maxOfCaller)
      return this.refusal(caller);
    return this.used + amount > this.max ? this.refusal(null) : undefined;
  }

  /** A negative amount gives back. */
  take(caller: string | null, amount: number): void {
    this.used += amount;
    const ofCaller = (this.usedByCaller.get(caller) ?? 0) + amount;
    if (ofCaller === 0) this.usedByCaller.delete(caller);
    else this.usedByCaller.set(caller, ofCaller);
  }

  /** Whether a request was refused for want of what this caller holds. */
  wasShortOf(caller: string | null): boolean {
    return this.shortages.has(null) || this.shortages.has(caller);
  }

  forgetShortages(): void {
    this.shortages.clear();
  }

  private refusal(caller: string | null): Refusal {
    this.shortages.add(caller);
    const [code, who, limit] =
      caller === null
        ? (['OVERLOADED', 'The server', this.max] as const)
        : (['TOO_MANY_REQUESTS', 'This caller', this.maxOfCaller] as const);
    const { setting } = this;
    const message = `${who} is at its limit of ${this.describe(limit)}, which follows from ${setting}.`;
    return new Refusal(code, `${message} Try again shortly.`, { limit, setting });
  }
}
