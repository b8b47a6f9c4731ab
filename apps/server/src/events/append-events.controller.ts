import { Controller, Post, Req, Res } from '@nestjs/common';
import { ApiBody, ApiCreatedResponse, ApiExtraModels, ApiQuery, ApiTags, refs } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { toDto } from '../http/dto.js';
import { change, Idempotent, type Request } from '../http/request.js';
import { JSON_TYPE } from '../http/streaming.js';
import { readAppendBody } from './append-body.js';
import { BatchAppendedDto, EventDto } from './events.answers.js';
import { AppendOptionsDto, BATCH_SCHEMA, NewEventDto } from './events.requests.js';

@ApiTags('Events')
@ApiExtraModels(NewEventDto, EventDto, BatchAppendedDto)
@Controller('projects/:projectId/sessions/:id/events')
export class AppendEventsController extends BusController {
  @Post()
  @Operation('sessions:write', 'Append a content event, or an array of them whole or not at all', {
    takesQuery: true,
  })
  @Idempotent()
  @ApiQuery({ type: AppendOptionsDto })
  @ApiBody({
    schema: { oneOf: [...refs(NewEventDto), BATCH_SCHEMA] },
  })
  @ApiCreatedResponse({ schema: { oneOf: refs(EventDto, BatchAppendedDto) } })
  async append(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    // The busiest route reads its own input: most requests have no query, and a payload must stay text.
    const { expectedNextSeq } = request.url.includes('?') ? toDto(AppendOptionsDto, request.query) : {};
    const body = readAppendBody(request.body as Buffer | undefined);
    const command = { type: 'appendContent', events: body.events, expectedNextSeq } as const;
    const { events } = await this.commands.execute(change(request, command, body));

    const first = events[0]!;
    const batch: BatchAppendedDto = { firstSeq: first.seq, lastSeq: events.at(-1)!.seq };
    void reply.type(JSON_TYPE).send(body.isBatch ? batch : first.line);
  }
}
