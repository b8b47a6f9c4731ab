import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import {
  notFound,
  type Receipt,
  receiptId,
  receiptView,
  type ReceiptView,
  type SessionRef,
} from '@turnlog/domain';
import { ReadModels } from '../read-models.js';

export class GetReceiptQuery extends Query<ReceiptView> {
  constructor(
    readonly ref: SessionRef,
    readonly seq: number,
  ) {
    super();
  }
}

@QueryHandler(GetReceiptQuery)
export class GetReceiptHandler implements IQueryHandler<GetReceiptQuery> {
  constructor(private readonly readModels: ReadModels) {}

  async execute({ ref, seq }: GetReceiptQuery): Promise<ReceiptView> {
    const { sessionId } = ref;
    const { fold, rows: row } = await this.readModels.foldWith(ref, (db) =>
      db.receipt.findUnique({ where: { sessionId_seq: { sessionId, seq } } }),
    );
    const receipt = fold.receipts.get(seq) ?? (row && (JSON.parse(row.state) as Receipt));
    if (!receipt) throw notFound('Receipt', receiptId(sessionId, seq));
    return receiptView(sessionId, receipt);
  }
}
