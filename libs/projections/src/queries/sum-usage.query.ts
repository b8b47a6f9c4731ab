import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { fromPicodollars, type Sight, type UsageGrouping, type Usd } from '@turnlog/domain';
import type { PrismaClient } from '../generated/sqlite/client.js';
import { createdDayOf, PICODOLLARS_PER_MICRODOLLAR } from '../projecting/tables.js';
import { ReadModels } from '../read-models.js';
import { waysToSee } from './sight.js';

export interface UsageSum {
  readonly session_count: number;
  readonly cost_usd: Usd;
  readonly cost_complete: boolean;
  readonly token_count: number;
  readonly run_seconds: number;
}

export interface UsageSummary {
  readonly total: UsageSum;
  /** The costliest first. */
  readonly groups: readonly (UsageSum & { readonly id: string | null })[];
}

/** Sessions created from `since` up to, but not at, `until`, in milliseconds since the epoch. */
export interface UsageFilter {
  readonly since: number;
  readonly until?: number;
  readonly createdBy?: string;
  readonly agentId?: string;
}

export class SumUsageQuery extends Query<UsageSummary> {
  constructor(
    readonly sight: Sight,
    readonly filter: UsageFilter,
    readonly grouping?: UsageGrouping,
  ) {
    super();
  }
}

const LAST_TIME = Date.parse('9999-12-31');
const dayOf = (time: number): string =>
  createdDayOf(new Date(Math.max(0, Math.min(LAST_TIME, time))).toISOString());

const COLUMNS = { agent: 'agentId', user: 'userId', profile: 'profileId', day: 'createdDay' } as const;
const SUMMED = {
  costMicrodollars: true,
  costPicodollars: true,
  incompleteCount: true,
  tokenCount: true,
  runSeconds: true,
} as const;

interface Sums {
  readonly _count: number;
  readonly _sum: Record<keyof typeof SUMMED, bigint | number | null>;
}

const sumOf = (rows: readonly Sums[], column: keyof typeof SUMMED): bigint =>
  rows.reduce((sum, { _sum }) => sum + BigInt(_sum[column] ?? 0), 0n);
const costOf = (rows: readonly Sums[]): bigint =>
  sumOf(rows, 'costMicrodollars') * PICODOLLARS_PER_MICRODOLLAR + sumOf(rows, 'costPicodollars');

function addUp(rows: readonly Sums[]): UsageSum {
  return {
    session_count: rows.reduce((sum, { _count }) => sum + _count, 0),
    cost_usd: fromPicodollars(costOf(rows)),
    cost_complete: sumOf(rows, 'incompleteCount') === 0n,
    token_count: Number(sumOf(rows, 'tokenCount')),
    run_seconds: Number(sumOf(rows, 'runSeconds')),
  };
}

@QueryHandler(SumUsageQuery)
export class SumUsageHandler implements IQueryHandler<SumUsageQuery> {
  constructor(private readonly readModels: ReadModels) {}

  execute(query: SumUsageQuery): Promise<UsageSummary> {
    return this.readModels.complete((db) => this.sum(db, query));
  }

  // The total is added up from the groups of one statement, so the two agree even while others write.
  private async sum(
    db: PrismaClient,
    { sight, filter: { since, until, ...columns }, grouping }: SumUsageQuery,
  ): Promise<UsageSummary> {
    const isByDay = (grouping ?? 'day') === 'day' && !columns.createdBy && !columns.agentId;
    const where = {
      ...columns,
      createdAt: { gte: since, lt: until },
      // Says nothing more, but leads to the index of days where no other fits.
      createdDay: isByDay ? { gte: dayOf(since), lte: dayOf(until ?? Infinity) } : undefined,
      OR: sight ? waysToSee(sight) : undefined,
    };
    if (!grouping)
      return { total: addUp([await db.usage.aggregate({ where, _count: true, _sum: SUMMED })]), groups: [] };

    const column = COLUMNS[grouping];
    const rows = await db.usage.groupBy({ by: [column], where, _count: true, _sum: SUMMED });
    const groups = rows.map((row) => ({ id: row[column], cost: costOf([row]), sum: addUp([row]) }));
    groups.sort(
      (a, b) =>
        (grouping === 'day' ? 0 : Number(b.cost - a.cost)) || String(a.id).localeCompare(String(b.id)),
    );
    return { total: addUp(rows), groups: groups.map(({ id, sum }) => ({ id, ...sum })) };
  }
}
