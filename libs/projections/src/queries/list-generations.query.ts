import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { EventLog, eventsOf, type Position, START } from '@turnlog/log';
import type { Projector } from '../projector.js';
import { ReadModels } from '../read-models.js';

export const GENERATION_ROLES = ['live', 'building', 'other_build', 'checking', 'retired'] as const;

export interface GenerationView {
  name: string;
  role: (typeof GENERATION_ROLES)[number];
  position: string;
  lag_seconds: number;
  progress: number;
  /** These four are known of the generations that this node projects. */
  event_count: number | null;
  events_per_second: number | null;
  seconds_left: number | null;
  last_error: { message: string; at: string; is_resolved: boolean } | null;
}

export interface ProjectionsView {
  log_end: string;
  generations: GenerationView[];
}

export class ListGenerationsQuery extends Query<ProjectionsView> {}

@QueryHandler(ListGenerationsQuery)
export class ListGenerationsHandler implements IQueryHandler<ListGenerationsQuery> {
  constructor(
    private readonly log: EventLog,
    private readonly readModels: ReadModels,
  ) {}

  async execute(): Promise<ProjectionsView> {
    const { succession } = this.readModels;
    const { store, names } = succession.shelf;
    // While the database is down, this node can still say what it knows, and why it fails.
    let stored = await store.list().catch((): string[] => []);
    const isUnseen = (name: string): boolean =>
      name !== succession.next?.generation.name && succession.shelf.mayFollow(name, this.readModels.liveName);
    if (stored.some(isUnseen)) await succession.review();

    const { live, next } = succession;
    const end = await this.log.end();
    const generations = [await this.own('live', live.generation.name, live.projector, end)];
    if (next) generations.push(await this.own('building', next.generation.name, next.projector, end));
    stored = stored.filter((name) => !generations.some((each) => each.name === name));
    for (const name of stored) {
      const role = names.isOfThisBuild(name) ? 'retired' : names.isOfCheck(name) ? 'checking' : 'other_build';
      // It may have been dropped since it was listed.
      const position = await store.positionOf(name).catch(() => undefined);
      if (position !== undefined) generations.push(await this.view(role, name, position, end));
    }
    return { log_end: String(end), generations };
  }

  private async own(
    role: GenerationView['role'],
    name: string,
    projector: Projector,
    end: Position,
  ): Promise<GenerationView> {
    const { progress, lastError, health } = projector;
    const pace = projector.paceTo(end);
    return {
      ...(await this.view(role, name, progress.position, end)),
      event_count: progress.eventCount,
      events_per_second: pace ? Math.round(pace.eventsPerSecond) : null,
      seconds_left: pace ? Math.ceil(pace.secondsLeft) : null,
      last_error: lastError ? { ...lastError, is_resolved: health.status !== 'failing' } : null,
    };
  }

  private async view(
    role: GenerationView['role'],
    name: string,
    position: Position,
    end: Position,
  ): Promise<GenerationView> {
    const [waiting] = position < end ? (await this.log.readAll(position, 1)).chunks : [];
    return {
      name,
      role,
      position: String(position),
      lag_seconds: waiting ? Math.max(0, Date.now() - Date.parse(eventsOf(waiting)[0]!.createdAt)) / 1000 : 0,
      progress: position < end ? Number(position - START) / Number(end - START) : 1,
      event_count: null,
      events_per_second: null,
      seconds_left: null,
      last_error: null,
    };
  }
}
