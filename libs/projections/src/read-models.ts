import { Refusal, requireSession, type Session, type SessionRef, unrestricted } from '@turnlog/domain';
import { type EventLog, type Position, readChunks, readEvent, sessionStream } from '@turnlog/log';
import DataLoader from 'dataloader';
import type { Checkpoint, PrismaClient } from './generated/sqlite/client.js';
import type { GenerationStore } from './generations/generation.js';
import { Shelf } from './generations/shelf.js';
import { type KeyedRequest, SessionFold } from './projecting/session-fold.js';
import { foldsOfRows } from './projecting/stored-folds.js';
import type { ProjectorHealth } from './projector.js';
import { Succession } from './succession.js';

type Read<Result> = (db: PrismaClient) => Promise<Result>;

/** The ways to read the live generation without being stale. Each read stays with one generation throughout. */
export class ReadModels {
  /** Sessions that are asked for in one turn of the event loop share a query, which costs far more than a row. */
  private readonly rows = new DataLoader<string, SessionFold>(
    (ids) => this.asProjected((db) => foldsOfRows(db, ids)),
    {
      cache: false,
      maxBatchSize: 500,
      batchScheduleFn: (load) => setImmediate(load),
    },
  );

  private constructor(
    private readonly log: EventLog,
    readonly succession: Succession,
  ) {}

  static async open(log: EventLog, store: GenerationStore): Promise<ReadModels> {
    return new ReadModels(log, await Succession.open(log, new Shelf(store, log)));
  }

  close(): Promise<void> {
    return this.succession.close();
  }

  get liveName(): string {
    return this.succession.live.generation.name;
  }

  get health(): ProjectorHealth {
    return this.succession.live.projector.health;
  }

  notice(position: Position): void {
    this.succession.notice(position);
  }

  async ping(): Promise<void> {
    await this.asProjected((db) => db.checkpoint.count());
  }

  /** For a list or a sum: waits for the projector. */
  complete<Result>(read: Read<Result>): Promise<Result> {
    return this.succession.live.read(async ({ projector, generation }) => {
      await projector.caughtUp();
      // The answer would be wrong without the events that this build cannot fold. The caller may not see their session.
      if (projector.progress.stalledBy)
        throw new Refusal(
          'UNKNOWN_EVENT',
          'The log has events that this build does not know. Upgrade this server.',
        );
      return read(generation.db);
    });
  }

  /** The same for finding work, which goes on without the sessions that this build cannot fold. */
  current<Result>(read: Read<Result>): Promise<Result> {
    return this.succession.live.read(async ({ projector, generation }) => {
      await projector.caughtUp();
      return read(generation.db);
    });
  }

  /** For a read of one session: its row and whatever the log holds beyond it, however far behind the projector is. */
  async fold(sessionId: string): Promise<SessionFold> {
    const fold = await this.foldTail(sessionId, await this.rows.load(sessionId));
    if (fold.lastSeq === 0 || fold.lastSeq > fold.projectedSeq) return fold;
    // The next event is chained to this hash, so a wrong row would damage the log for good.
    const last = await readEvent(this.log, sessionStream(sessionId), fold.lastSeq);
    return last?.hash === fold.hash ? fold : this.foldTail(sessionId, new SessionFold());
  }

  /** The same, with other rows of the session. They are read between the two, so what the fold holds is newer. */
  async foldWith<Rows>(
    ref: SessionRef,
    readRows: Read<Rows>,
  ): Promise<{ session: Session; fold: SessionFold; rows: Rows }> {
    const { fold, rows } = await this.asProjected(async (db) => ({
      fold: (await foldsOfRows(db, [ref.sessionId]))[0]!,
      rows: await readRows(db),
    }));
    await this.foldTail(ref.sessionId, fold);
    return { session: requireSession(fold.session, ref), fold, rows };
  }

  /** The sums over all sessions, as far as they are projected. */
  totals(): Promise<Checkpoint> {
    return this.asProjected((db) => db.checkpoint.findUniqueOrThrow({ where: { logId: this.log.id } }));
  }

  /** Covers the keys up to the `projectedSeq` of an earlier fold, made while `foldedOn` was the live generation. */
  async findKeyedRequest(sessionId: string, key: string, foldedOn?: string): Promise<KeyedRequest | null> {
    const find: Read<KeyedRequest | null> = (db) =>
      db.idempotencyKey.findUnique({ where: { sessionId_key: { sessionId, key } } });
    if (foldedOn === this.liveName) return this.asProjected(find);
    // The generation that has taken over may not be as far.
    const { fold, rows } = await this.foldWith(unrestricted(sessionId), find);
    return fold.keys.get(key) ?? rows;
  }

  /** For a read that may be behind the log. */
  asProjected<Result>(read: Read<Result>): Promise<Result> {
    return this.succession.live.read(({ generation }) => read(generation.db));
  }

  private async foldTail(sessionId: string, fold: SessionFold): Promise<SessionFold> {
    for await (const chunk of readChunks(this.log, sessionStream(sessionId), fold.lastSeq)) {
      fold.apply(chunk);
    }
    return fold;
  }
}
