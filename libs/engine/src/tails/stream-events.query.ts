import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { isClosed, type SessionRef } from '@turnlog/domain';
import { type Chunk, EventLog, readChunks, sessionStream } from '@turnlog/log';
import { cursorAhead } from '../sessions/get-session.query.js';
import { SessionCache } from '../sessions/session-cache.js';
import { type Hold, holding } from './holding.js';
import { LiveTails } from './live-tails.js';

export interface StreamRequest {
  readonly afterSeq: number;
  /** For a stream that does not follow. */
  readonly throughSeq?: number;
  /** Starts no further back than this many events from the end. */
  readonly latest?: number;
  /** Goes on with live events until this aborts. Without it the stream ends with the events stored now. */
  readonly followUntil?: AbortSignal;
}

/** Gives null to a follower who already has the closing event. Every refusal comes before the first event. */
export class StreamEventsQuery extends Query<AsyncIterable<Chunk> | null> {
  constructor(
    readonly ref: SessionRef,
    readonly stream: StreamRequest,
    /** Asked by a stream that does not follow. Followers share their chunks. */
    readonly hold: Hold,
  ) {
    super();
  }
}

@QueryHandler(StreamEventsQuery)
export class StreamEventsHandler implements IQueryHandler<StreamEventsQuery> {
  constructor(
    private readonly log: EventLog,
    private readonly cache: SessionCache,
    private readonly tails: LiveTails,
  ) {}

  async execute({ ref, stream, hold }: StreamEventsQuery): Promise<AsyncIterable<Chunk> | null> {
    const session = await this.cache.currentSession(ref);
    const afterSeq = Math.max(stream.afterSeq, session.lastSeq - (stream.latest ?? Infinity));
    if (!stream.followUntil) {
      const throughSeq = Math.min(session.lastSeq, stream.throughSeq ?? Infinity);
      return holding(readChunks(this.log, sessionStream(session.id), afterSeq, throughSeq), throughSeq, hold);
    }

    if (afterSeq > session.lastSeq) throw cursorAhead('The cursor', afterSeq, session);
    if (afterSeq === session.lastSeq && isClosed(session)) return null;
    return this.tails.follow(ref, afterSeq, stream.followUntil);
  }
}
