import { Controller, Get, Req } from '@nestjs/common';
import { ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { lateInterruptReceiptView, notFound, parseReceiptId } from '@turnlog/domain';
import { GetReceiptQuery, ListTurnsQuery } from '@turnlog/projections';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { type Request, toSessionId } from '../http/request.js';
import { ReceiptDto } from './sessions.answers.js';

@ApiTags('Receipts')
@Controller('v1/receipts')
export class ReceiptsController extends BusController {
  @Get(':id')
  @Operation('sessions:read', 'Get how an accepted request ended')
  @ApiOkResponse({ type: ReceiptDto })
  async get(@Req() { params }: Request): Promise<ReceiptDto> {
    const receipt = parseReceiptId(params.id!);
    if (!receipt) throw notFound('Receipt', params.id!);
    const sessionId = toSessionId(receipt.sessionId);
    if ('seq' in receipt) return this.queries.execute(new GetReceiptQuery(sessionId, receipt.seq));

    const [turn] = (await this.queries.execute(new ListTurnsQuery(sessionId, receipt.turn - 1, 1))).items;
    const view = turn && lateInterruptReceiptView({ ...receipt, sessionId }, turn);
    if (!view) throw notFound('Receipt', params.id!);
    return view;
  }
}
