import { Body, Controller, Get, Post, Req, Res } from '@nestjs/common';
import { ApiOkResponse, ApiTags } from '@nestjs/swagger';
import type { Answer } from '@turnlog/domain';
import { ListPendingRequestsQuery } from '@turnlog/engine';
import type { FastifyReply } from 'fastify';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { required, requireUnset } from '../http/dto.js';
import { change, type Request, sessionRefOf } from '../http/request.js';
import { JSON_TYPE } from '../http/streaming.js';
import { accepted, AcceptedDto, WithReceipt } from './accepted.js';
import { AnswerDto, PendingRequestsDto } from './requests.dto.js';

function replyOf({ kind, action, reason, answers }: AnswerDto): Answer['reply'] {
  const when = `kind is ${kind}`;
  if (kind === 'permission') {
    requireUnset({ answers }, when);
    return { kind, action: required(action, 'action', when), reason: reason ?? null };
  }
  requireUnset({ action, reason }, when);
  return {
    kind,
    answers: required(answers, 'answers', when).map((each) => ({
      ...each,
      selected_option_ids: each.selected_option_ids ?? [],
    })),
  };
}

@ApiTags('Requests')
@Controller('v1/sessions/:id')
export class RequestsController extends BusController {
  @Get('pending-requests')
  @Operation('sessions:read', 'List the permissions and questions that wait for a person')
  @ApiOkResponse({ type: PendingRequestsDto })
  async list(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const items = await this.queries.execute(new ListPendingRequestsQuery(sessionRefOf(request)));
    void reply.type(JSON_TYPE).send(`{"items":[${items.join(',')}]}`);
  }

  @Post('answers')
  @Operation('sessions:approve', 'Allow or deny a permission, or answer a question')
  @WithReceipt()
  async answer(@Req() request: Request, @Body() body: AnswerDto): Promise<AcceptedDto> {
    return accepted(
      await this.commands.execute(
        change(request, { type: 'answer', requestId: body.request_id, reply: replyOf(body) }),
      ),
    );
  }
}
