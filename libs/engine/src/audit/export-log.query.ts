import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { type ExportOrigin, exportedIdOf, manifestPieces, type StreamEnd } from '@turnlog/audit';
import type { SessionRef } from '@turnlog/domain';
import { type Chunk, EventLog, lastHashIn, readChunks, readCut, sessionStream } from '@turnlog/log';
import { SessionCache } from '../sessions/session-cache.js';

type Pages = AsyncIterable<{ readonly chunks: readonly Chunk[] }>;

/** The log, or one session, as it stands now: the stored lines in commit order, then the manifest. */
export class ExportLogQuery extends Query<AsyncGenerator<Buffer | string>> {
  constructor(readonly ref?: SessionRef) {
    super();
  }
}

@QueryHandler(ExportLogQuery)
export class ExportLogHandler implements IQueryHandler<ExportLogQuery> {
  constructor(
    private readonly log: EventLog,
    private readonly cache: SessionCache,
  ) {}

  async execute({ ref }: ExportLogQuery): Promise<AsyncGenerator<Buffer | string>> {
    const { log } = this;
    const origin = { logId: log.id, exportedAt: new Date().toISOString(), sessionId: ref?.sessionId ?? null };
    if (!ref) return exported(origin, readCut(log, await log.end()));
    const { id, lastSeq } = await this.cache.currentSession(ref);
    return exported(origin, asPages(readChunks(log, sessionStream(id), 0, lastSeq)));
  }
}

async function* asPages(chunks: AsyncIterable<Chunk>): Pages {
  for await (const chunk of chunks) yield { chunks: [chunk] };
}

async function* exported(origin: ExportOrigin, pages: Pages): AsyncGenerator<Buffer | string> {
  const ends = new Map<string, StreamEnd>();
  for await (const { chunks } of pages) {
    const lines: Buffer[] = [];
    const lastChunks = new Map<string, Chunk>();
    for (const chunk of chunks) {
      if (exportedIdOf(chunk.stream) === undefined) continue;
      lines.push(chunk.bytes);
      lastChunks.set(chunk.stream, chunk);
    }
    for (const { stream, lastSeq, bytes } of lastChunks.values()) {
      const sessionId = ends.get(stream)?.sessionId ?? exportedIdOf(stream)!;
      ends.set(stream, { sessionId, lastSeq, hash: lastHashIn(bytes) });
    }
    if (lines.length > 0) yield Buffer.concat(lines);
  }
  yield* manifestPieces(origin, [...ends.values()]);
}
