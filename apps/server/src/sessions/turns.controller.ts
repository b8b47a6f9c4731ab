import { Body, Controller, Get, HttpCode, Post, Query, Req } from '@nestjs/common';
import { ApiAcceptedResponse, ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { notFound, receiptId } from '@turnlog/domain';
import type { Outcome } from '@turnlog/engine';
import { ListTurnsQuery } from '@turnlog/projections';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { limitGathering } from '../http/gathering.js';
import { change, Idempotent, type Request, sessionRefOf } from '../http/request.js';
import { MessageAcceptedDto, TurnDto, TurnPageDto } from './sessions.answers.js';
import { DEFAULT_LIST_LIMIT, ListTurnsDto, SendMessageDto } from './sessions.requests.js';

export function messageAccepted({ events }: Outcome): MessageAcceptedDto {
  const { sessionId, seq, turnId } = events.find(({ type }) => type === 'turn.queued')!;
  return { turn_id: turnId!, receipt_id: receiptId(sessionId, seq), receipt_status: 'accepted' };
}

@ApiTags('Turns')
@Controller('v1/sessions/:id')
export class TurnsController extends BusController {
  private readonly gather = limitGathering();

  @Post('messages')
  @HttpCode(202)
  @Operation('sessions:write', 'Queue a message as the next turn')
  @Idempotent()
  @ApiAcceptedResponse({ type: MessageAcceptedDto })
  async send(@Req() request: Request, @Body() { message }: SendMessageDto): Promise<MessageAcceptedDto> {
    return messageAccepted(await this.commands.execute(change(request, { type: 'sendMessage', message })));
  }

  @Get('turns')
  @Operation('sessions:read', 'List turns, oldest first', { takesQuery: true })
  @ApiOkResponse({ type: TurnPageDto })
  async list(@Req() request: Request, @Query() query: ListTurnsDto): Promise<TurnPageDto> {
    const { cursor = 0, limit = DEFAULT_LIST_LIMIT } = query;
    const page = await this.gather(() =>
      this.queries.execute(new ListTurnsQuery(sessionRefOf(request), cursor, limit)),
    );
    return { items: page.items, next_cursor: page.nextCursor };
  }

  @Get('turns/:turn_id')
  @Operation('sessions:read', 'Get a turn')
  @ApiOkResponse({ type: TurnDto })
  async get(@Req() request: Request): Promise<TurnDto> {
    const turnId = request.params.turn_id!;
    const ref = sessionRefOf(request);
    if (!/^[1-9]\d{0,8}$/.test(turnId)) throw notFound('Turn', turnId);
    const [turn] = (await this.queries.execute(new ListTurnsQuery(ref, Number(turnId) - 1, 1))).items;
    if (!turn) throw notFound('Turn', turnId);
    return turn;
  }
}
