import { requireSession, type Session, type SessionRef } from '@turnlog/domain';
import { type EventLog, readChunks, sessionStream } from '@turnlog/log';
import type { PrismaClient } from './generated/sqlite/client.js';
import type { Generation, GenerationStore } from './generations/generation.js';
import { openGeneration } from './generations/open-generation.js';
import { type KeyedRequest, SessionFold } from './projecting/session-fold.js';
import { Projector } from './projector.js';

/** The live generation, and the two ways to read it without being stale. */
export class ReadModels {
  readonly projector: Projector;

  private constructor(
    private readonly log: EventLog,
    private readonly generation: Generation,
  ) {
    this.projector = new Projector(log, generation);
  }

  static async open(log: EventLog, store: GenerationStore): Promise<ReadModels> {
    const readModels = new ReadModels(log, await openGeneration(store, log));
    await readModels.projector.start();
    return readModels;
  }

  async close(): Promise<void> {
    await this.projector.stop();
    await this.generation.close();
  }

  async ping(): Promise<void> {
    await this.generation.db.checkpoint.count();
  }

  /** For a read across sessions: waits for the projector. */
  async current(): Promise<PrismaClient> {
    await this.projector.caughtUp();
    return this.generation.db;
  }

  /** For a read of one session: its row and whatever the log holds beyond it, however far behind the projector is. */
  async fold(sessionId: string): Promise<SessionFold> {
    return this.foldTail(sessionId, await this.foldOfRow(sessionId));
  }

  /** The same, with other rows of the session. They are read between the two, so what the fold holds is newer. */
  async foldWith<Rows>(
    ref: SessionRef,
    readRows: (db: PrismaClient) => Promise<Rows>,
  ): Promise<{ session: Session; fold: SessionFold; rows: Rows }> {
    const fold = await this.foldOfRow(ref.sessionId);
    const rows = await readRows(this.generation.db);
    await this.foldTail(ref.sessionId, fold);
    return { session: requireSession(fold.session, ref), fold, rows };
  }

  /** The bytes of all messages, as far as they are projected. */
  async inputBytes(): Promise<number> {
    return Number(
      (await this.generation.db.checkpoint.findUniqueOrThrow({ where: { logId: this.log.id } })).inputBytes,
    );
  }

  /** Covers the keys up to the `projectedSeq` of any earlier fold. */
  findKeyedRequest(sessionId: string, key: string): Promise<KeyedRequest | null> {
    return this.generation.db.idempotencyKey.findUnique({ where: { sessionId_key: { sessionId, key } } });
  }

  private async foldOfRow(id: string): Promise<SessionFold> {
    return new SessionFold(
      await this.generation.db.session.findUnique({ where: { id }, select: { state: true, hash: true } }),
    );
  }

  private async foldTail(sessionId: string, fold: SessionFold): Promise<SessionFold> {
    for await (const chunk of readChunks(this.log, sessionStream(sessionId), fold.lastSeq)) {
      fold.apply(chunk);
    }
    return fold;
  }
}
