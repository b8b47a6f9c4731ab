import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { type SessionRef, type Turn, turnView, type TurnView } from '@turnlog/domain';
import { EventLog, MAX_PAGE_BYTES } from '@turnlog/log';
import { ReadModels } from '../read-models.js';
import { readMessages } from './messages.js';
import type { Page } from './page.js';

export class ListTurnsQuery extends Query<Page<TurnView>> {
  constructor(
    readonly ref: SessionRef,
    readonly afterTurn: number,
    readonly limit: number,
  ) {
    super();
  }
}

@QueryHandler(ListTurnsQuery)
export class ListTurnsHandler implements IQueryHandler<ListTurnsQuery> {
  constructor(
    private readonly readModels: ReadModels,
    private readonly log: EventLog,
  ) {}

  async execute({ ref, afterTurn, limit }: ListTurnsQuery): Promise<Page<TurnView>> {
    const { sessionId } = ref;
    const { session, fold, rows } = await this.readModels.foldWith(ref, (db) =>
      db.turn.findMany({ where: { sessionId, number: { gt: afterTurn, lte: afterTurn + limit } } }),
    );
    const projected = new Map(rows.map(({ number, state }) => [number, state]));

    const turns: Turn[] = [];
    const lastWanted = Math.min(afterTurn + limit, session.turnCount);
    for (let number = afterTurn + 1, bytes = 0; number <= lastWanted && bytes < MAX_PAGE_BYTES; number++) {
      const turn = fold.turns.get(number) ?? (JSON.parse(projected.get(number)!) as Turn);
      turns.push(turn);
      bytes += turn.messageBytes;
    }
    const lastListed = afterTurn + turns.length;
    const messages = await readMessages(this.log, sessionId, turns);
    return {
      items: turns.map((turn, index) => turnView(sessionId, turn, messages[index]!)),
      nextCursor: lastListed < session.turnCount ? String(lastListed) : null,
    };
  }
}
