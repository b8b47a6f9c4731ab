import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { isClosed, type Session, type SessionRef } from '@turnlog/domain';
import {
  type Chunk,
  CHUNK_BYTES,
  COPIED_SLICE_BYTES,
  EventLog,
  giveWay,
  MAX_PAGE_BYTES,
  sessionStream,
} from '@turnlog/log';
import { SessionCache } from '../sessions/session-cache.js';
import { type Hold, holding } from './holding.js';
import { LiveTails } from './live-tails.js';

/** Room for what a page holds besides its events. */
const ENVELOPE_BYTES = 64;

export interface EventPage {
  /** Read as they are asked for, and the reader's own to change. */
  readonly chunks: AsyncIterable<Chunk> | Iterable<Chunk>;
  /** Where the session ended when the page began. */
  readonly lastSeq: number;
}

export interface PageRequest {
  readonly afterSeq: number;
  readonly limit: number;
  /** The newest events after the cursor rather than the oldest. */
  readonly latest: boolean;
  /** Holds a page that would be empty. */
  readonly wait?: { seconds: number; signal: AbortSignal };
  readonly hold: Hold;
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
    const { wait, limit, latest, hold } = page;
    const hasAnswer = (session: Session): boolean => session.lastSeq > page.afterSeq || isClosed(session);
    const { id, lastSeq } = await (wait
      ? this.tails.waitFor(ref, hasAnswer, wait.seconds, wait.signal)
      : this.cache.currentSession(ref));

    const afterSeq = latest ? Math.max(page.afterSeq, lastSeq - limit) : page.afterSeq;
    const throughSeq = Math.min(afterSeq + limit, lastSeq);
    const chunks = this.read(sessionStream(id), afterSeq, throughSeq, latest);
    if (!latest) return { chunks: holding(chunks, throughSeq, hold), lastSeq };

    const oldestFirst: Chunk[] = [];
    let bytes = 0;
    for await (const chunk of chunks) {
      const refusal = hold((bytes += chunk.bytes.length));
      if (refusal) throw refusal;
      oldestFirst.unshift(chunk);
    }
    return { chunks: oldestFirst, lastSeq };
  }

  /** As much of the range as a page holds, from either end. */
  private async *read(
    stream: string,
    afterSeq: number,
    throughSeq: number,
    keepNewest: boolean,
  ): AsyncGenerator<Chunk> {
    for (let room = MAX_PAGE_BYTES - ENVELOPE_BYTES, slice = CHUNK_BYTES; afterSeq < throughSeq;) {
      const maxBytes = Math.min(room, slice);
      const chunk = (await this.log.read(stream, { afterSeq, throughSeq, maxBytes, keepNewest }))!;
      room -= chunk.bytes.length;
      if (room < 0) return;
      yield chunk;
      if (keepNewest) throughSeq = chunk.firstSeq - 1;
      else afterSeq = chunk.lastSeq;
      if (afterSeq < throughSeq) slice = await giveWay(COPIED_SLICE_BYTES);
    }
  }
}
