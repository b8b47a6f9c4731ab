import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import type { Session, Sight } from '@turnlog/domain';
import type { PrismaClient } from '../generated/sqlite/client.js';
import { titleKey } from '../projecting/title-key.js';
import { ReadModels } from '../read-models.js';
import type { Page } from './page.js';
import { waysToSee } from './sight.js';

export interface SessionFilter {
  readonly projectId?: string;
  readonly profileId?: string;
  readonly agentId?: string;
  readonly status?: string;
  readonly admissionState?: string;
  readonly attention?: string;
  readonly needsPerson?: boolean;
  readonly technical?: boolean;
  /** Text that the title holds, in any letter case. */
  readonly text?: string;
}

export class ListSessionsQuery extends Query<Page<Session>> {
  constructor(
    readonly sight: Sight,
    readonly filter: SessionFilter,
    readonly page: { order: 'newest' | 'oldest'; limit: number; cursor?: string },
  ) {
    super();
  }
}

@QueryHandler(ListSessionsQuery)
export class ListSessionsHandler implements IQueryHandler<ListSessionsQuery> {
  constructor(private readonly readModels: ReadModels) {}

  execute(query: ListSessionsQuery): Promise<Page<Session>> {
    return this.readModels.complete((db) => this.list(db, query));
  }

  private async list(
    db: PrismaClient,
    { sight, filter: { text, ...columns }, page }: ListSessionsQuery,
  ): Promise<Page<Session>> {
    const { order, limit, cursor } = page;
    const where = {
      ...columns,
      titleKey: text ? { contains: titleKey(text) } : undefined,
      id: cursor ? { [order === 'newest' ? 'lt' : 'gt']: cursor } : undefined,
    };
    // Ids are ULIDs, so their order is the order of creation.
    const first = { orderBy: { id: order === 'newest' ? 'desc' : 'asc' }, take: limit + 1 } as const;
    // Each way to see a session walks an index of its own, where one OR of them would scan everyone's sessions.
    const ways = sight ? waysToSee(sight) : text || columns.projectId || columns.agentId ? [{}] : undefined;
    const seen =
      ways &&
      (await Promise.all(
        ways.map((way) =>
          db.session.findMany({ where: { AND: [where, way] }, ...first, select: { id: true } }),
        ),
      ));
    const ids = seen && [...new Set(seen.flat().map(({ id }) => id))].sort();
    if (order === 'newest') ids?.reverse();
    // The filter is applied again, since a row may have changed after its id was found.
    const rows = await db.session.findMany({
      where: ids ? { ...columns, id: { in: ids.slice(0, limit) } } : where,
      ...first,
      select: { id: true, state: true },
    });
    const found = ids ?? rows.map(({ id }) => id);
    return {
      items: rows.slice(0, limit).map(({ state }) => JSON.parse(state) as Session),
      nextCursor: found.length > limit ? found[limit - 1]! : null,
    };
  }
}
