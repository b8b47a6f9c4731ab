import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import type { Session } from '@turnlog/domain';
import { ReadModels } from '@turnlog/projections';
import { WorkerRoll } from './worker-roll.js';

export interface WorkerView {
  worker_id: string;
  by: string;
  profiles: string[];
  last_claim_at: string | null;
  session_count: number;
  running_turn_count: number;
}

export interface WorkersView {
  items: WorkerView[];
  waiting: { profile_id: string; session_count: number }[];
}

/** The workers that hold a session on any node or ask this one for work, and the sessions that wait for one. */
export class ListWorkersQuery extends Query<WorkersView> {}

@QueryHandler(ListWorkersQuery)
export class ListWorkersHandler implements IQueryHandler<ListWorkersQuery> {
  constructor(
    private readonly readModels: ReadModels,
    private readonly roll: WorkerRoll,
  ) {}

  async execute(): Promise<WorkersView> {
    const { leased, waiting } = await this.readModels.current(async (db) => ({
      leased: await db.session.findMany({ where: { leaseEpoch: { gt: 0 } }, select: { state: true } }),
      waiting: await db.session.groupBy({
        by: ['profileId'],
        where: { claimableSince: { gte: 0 } },
        _count: true,
      }),
    }));

    const workers = new Map<string, WorkerView>();
    const workerOf = (by: string, id: string): WorkerView => {
      const key = `${id}\n${by}`;
      if (!workers.has(key))
        workers.set(key, {
          worker_id: id,
          by,
          profiles: [],
          last_claim_at: null,
          session_count: 0,
          running_turn_count: 0,
        });
      return workers.get(key)!;
    };
    for (const { by, workerId, profiles, at } of this.roll.recent())
      Object.assign(workerOf(by, workerId), {
        profiles: [...profiles],
        last_claim_at: new Date(at).toISOString(),
      });
    for (const { lease, profileId, runningTurn } of leased.map(({ state }) => JSON.parse(state) as Session)) {
      const worker = workerOf(lease!.holder, lease!.workerId);
      worker.session_count++;
      if (runningTurn) worker.running_turn_count++;
      if (!worker.profiles.includes(profileId)) worker.profiles.push(profileId);
    }
    return {
      items: [...workers.keys()].sort().map((key) => workers.get(key)!),
      waiting: waiting.map(({ profileId, _count }) => ({ profile_id: profileId, session_count: _count })),
    };
  }
}
