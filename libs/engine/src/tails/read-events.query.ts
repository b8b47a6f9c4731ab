import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { isClosed, type Session } from '@turnlog/domain';
import { type Chunk, CHUNK_BYTES, EventLog, sessionStream } from '@turnlog/log';
import { SessionCache } from '../sessions/session-cache.js';
import type { SessionRef } from '../sessions/session-ref.js';
import { LiveTails } from './live-tails.js';

const MAX_PAGE_BYTES = 8 * 1024 * 1024;
/** Room for what a page holds besides its events. */
const ENVELOPE_BYTES = 64;

export interface EventPage {
  readonly chunks: readonly Chunk[];
  readonly nextCursor: number | null;
}

export interface PageRequest {
  readonly afterSeq: number;
  readonly limit: number;
  /** The newest events after the cursor rather than the oldest. */
  readonly latest: boolean;
  /** Holds a page that would be empty. */
  readonly wait?: { seconds: number; signal: AbortSignal };
}

export class ReadEventsQuery extends Query<EventPage> {
  constructor(
    readonly ref: SessionRef,
    readonly page: PageRequest,
  ) {
    super();
  }
}

@QueryHandler(ReadEventsQuery)
export class ReadEventsHandler implements IQueryHandler<ReadEventsQuery> {
  constructor(
    private readonly log: EventLog,
    private readonly cache: SessionCache,
    private readonly tails: LiveTails,
  ) {}

  async execute({ ref, page }: ReadEventsQuery): Promise<EventPage> {
    const { wait, limit, latest } = page;
    const hasAnswer = (session: Session): boolean => session.lastSeq > page.afterSeq || isClosed(session);
    const { id, lastSeq } = await (wait
      ? this.tails.waitFor(ref, hasAnswer, wait.seconds, wait.signal)
      : this.cache.currentSession(ref));

    let afterSeq = latest ? Math.max(page.afterSeq, lastSeq - limit) : page.afterSeq;
    let throughSeq = Math.min(afterSeq + limit, lastSeq);
    const chunks: Chunk[] = [];
    for (let room = MAX_PAGE_BYTES - ENVELOPE_BYTES; afterSeq < throughSeq;) {
      const maxBytes = Math.min(room, 4 * CHUNK_BYTES);
      const chunk = (await this.log.read(sessionStream(id), {
        afterSeq,
        throughSeq,
        maxBytes,
        keepNewest: latest,
      }))!;
      room -= chunk.bytes.length;
      if (room < 0) break;
      chunks.push(chunk);
      if (latest) throughSeq = chunk.firstSeq - 1;
      else afterSeq = chunk.lastSeq;
    }
    if (latest) return { chunks: chunks.reverse(), nextCursor: null };
    return { chunks, nextCursor: afterSeq < lastSeq ? afterSeq : null };
  }
}
