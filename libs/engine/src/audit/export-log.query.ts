import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { type ExportOrigin, exportedIdOf, manifestPieces } from '@turnlog/audit';
import type { SessionRef } from '@turnlog/domain';
import {
  type Chunk,
  CHUNK_BYTES,
  COPIED_SLICE_BYTES,
  EventLog,
  giveWay,
  joinChunks,
  readChunks,
  readCut,
  sessionStream,
} from '@turnlog/log';
import { SessionCache } from '../sessions/session-cache.js';
import { type Hold, holding } from '../tails/holding.js';
import { StreamEnds } from './stream-ends.js';

type Pages = AsyncIterable<{ readonly chunks: readonly Chunk[] }>;

/** The log, or one session, as it stands now: the stored lines in commit order, then the manifest. */
export class ExportLogQuery extends Query<AsyncGenerator<Buffer | string>> {
  constructor(
    readonly ref: SessionRef | undefined,
    readonly hold: Hold,
  ) {
    super();
  }
}

@QueryHandler(ExportLogQuery)
export class ExportLogHandler implements IQueryHandler<ExportLogQuery> {
  constructor(
    private readonly log: EventLog,
    private readonly cache: SessionCache,
  ) {}

  async execute({ ref, hold }: ExportLogQuery): Promise<AsyncGenerator<Buffer | string>> {
    const { log } = this;
    const origin = { logId: log.id, exportedAt: new Date().toISOString(), sessionId: ref?.sessionId ?? null };
    if (!ref) {
      const refusal = hold(CHUNK_BYTES);
      if (refusal) throw refusal;
      return exported(origin, readCut(log, await log.end()));
    }
    const { id, lastSeq } = await this.cache.currentSession(ref);
    const chunks = readChunks(log, sessionStream(id), 0, lastSeq);
    return exported(origin, asPages(holding(chunks, lastSeq, hold)));
  }
}

async function* asPages(chunks: AsyncIterable<Chunk>): Pages {
  for await (const chunk of chunks) yield { chunks: [chunk] };
}

async function* exported(origin: ExportOrigin, pages: Pages): AsyncGenerator<Buffer | string> {
  const ends = new StreamEnds();
  for await (const page of pages) {
    const chunks = page.chunks.filter(({ stream }) => exportedIdOf(stream) !== undefined);
    for (const chunk of chunks) ends.advance(chunk);
    if (chunks.length > 0) yield joinChunks(chunks);
  }
  for (const piece of manifestPieces(origin, ends)) {
    yield piece;
    await giveWay(COPIED_SLICE_BYTES);
  }
}
