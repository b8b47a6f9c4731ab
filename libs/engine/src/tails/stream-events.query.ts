import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { isClosed, type SessionRef } from '@turnlog/domain';
import { type Chunk, EventLog, readChunks, sessionStream } from '@turnlog/log';
import { cursorAhead } from '../sessions/get-session.query.js';
import { SessionCache } from '../sessions/session-cache.js';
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

  async execute({ ref, stream }: StreamEventsQuery): Promise<AsyncIterable<Chunk> | null> {
    const session = await this.cache.currentSession(ref);
    const afterSeq = Math.max(stream.afterSeq, session.lastSeq - (stream.latest ?? Infinity));
    if (!stream.followUntil)
      return readChunks(
        this.log,
        sessionStream(session.id),
        afterSeq,
        Math.min(session.lastSeq, stream.throughSeq ?? Infinity),
      );

    if (afterSeq > session.lastSeq) throw cursorAhead('The cursor', afterSeq, session);
    if (afterSeq === session.lastSeq && isClosed(session)) return null;
    return this.tails.follow(ref, afterSeq, stream.followUntil);
  }
}
