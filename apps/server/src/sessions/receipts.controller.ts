import { Controller, Get, Req } from '@nestjs/common';
import { ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { lateInterruptReceiptView, notFound, parseReceiptId } from '@turnlog/domain';
import { GetReceiptQuery, ListTurnsQuery } from '@turnlog/projections';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { type Request, sessionRefOf } from '../http/request.js';
import { ReceiptDto } from './sessions.answers.js';

@ApiTags('Receipts')
@Controller('v1/receipts')
export class ReceiptsController extends BusController {
  @Get(':id')
  @Operation('sessions:read', 'Get how an accepted request ended')
  @ApiOkResponse({ type: ReceiptDto })
  async get(@Req() request: Request): Promise<ReceiptDto> {
    const { params } = request;
    const receipt = parseReceiptId(params.id!);
    if (!receipt) throw notFound('Receipt', params.id!);
    const ref = sessionRefOf(request, receipt.sessionId);
    if ('seq' in receipt) return this.queries.execute(new GetReceiptQuery(ref, receipt.seq));

    const [turn] = (await this.queries.execute(new ListTurnsQuery(ref, receipt.turn - 1, 1))).items;
    const view = turn && lateInterruptReceiptView({ ...receipt, sessionId: ref.sessionId }, turn);
    if (!view) throw notFound('Receipt', params.id!);
    return view;
  }
}
