import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import type { Session } from '@turnlog/domain';
import { titleKey } from '../projecting/title-key.js';
import { ReadModels } from '../read-models.js';

export interface SessionFilter {
  readonly projectId?: string;
  readonly profileId?: string;
  readonly agentId?: string;
  readonly status?: string;
  readonly admissionState?: string;
  readonly attention?: string;
  /** Text that the title holds, in any letter case. */
  readonly text?: string;
}

export interface Page<Item> {
  readonly items: Item[];
  readonly nextCursor: string | null;
}

export class ListSessionsQuery extends Query<Page<Session>> {
  constructor(
    readonly filter: SessionFilter,
    readonly page: { order: 'newest' | 'oldest'; limit: number; cursor?: string },
  ) {
    super();
  }
}

@QueryHandler(ListSessionsQuery)
export class ListSessionsHandler implements IQueryHandler<ListSessionsQuery> {
  constructor(private readonly readModels: ReadModels) {}

  async execute({ filter: { text, ...columns }, page }: ListSessionsQuery): Promise<Page<Session>> {
    const { order, limit, cursor } = page;
    const db = await this.readModels.current();
    // Ids are ULIDs, so their order is the order of creation.
    const rows = await db.session.findMany({
      where: {
        ...columns,
        titleKey: text ? { contains: titleKey(text) } : undefined,
        id: cursor ? { [order === 'newest' ? 'lt' : 'gt']: cursor } : undefined,
      },
      orderBy: { id: order === 'newest' ? 'desc' : 'asc' },
      take: limit + 1,
      select: { state: true },
    });
    const items = rows.slice(0, limit).map(({ state }) => JSON.parse(state) as Session);
    return { items, nextCursor: rows.length > limit ? items.at(-1)!.id : null };
  }
}
