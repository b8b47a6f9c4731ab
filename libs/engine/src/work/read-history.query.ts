import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import type { LeaseClaim } from '@turnlog/domain';
import { CHUNK_BYTES, EventLog, sessionStream } from '@turnlog/log';
import { SessionCache } from '../sessions/session-cache.js';

/** The last events before a seq, as stored, for a worker whose agent must be told what was said. */
export class ReadHistoryQuery extends Query<Buffer> {
  constructor(
    readonly sessionId: string,
    readonly lease: LeaseClaim,
    readonly beforeSeq: number,
  ) {
    super();
  }
}

@QueryHandler(ReadHistoryQuery)
export class ReadHistoryHandler implements IQueryHandler<ReadHistoryQuery> {
  constructor(
    private readonly log: EventLog,
    private readonly cache: SessionCache,
  ) {}

  async execute({ sessionId, lease, beforeSeq }: ReadHistoryQuery): Promise<Buffer> {
    const { lastSeq } = await this.cache.heldSession(sessionId, lease);
    const range = { afterSeq: 0, throughSeq: Math.min(lastSeq, beforeSeq - 1), maxBytes: CHUNK_BYTES };
    const chunk = await this.log.read(sessionStream(sessionId), { ...range, keepNewest: true });
    return chunk?.bytes ?? Buffer.alloc(0);
  }
}
