import { Body, Controller, Get, HttpCode, Post, Query, Req, Res } from '@nestjs/common';
import { ApiBody, ApiOkResponse, ApiTags } from '@nestjs/swagger';
import type { Batch } from '@turnlog/sdk';
import type { FastifyReply } from 'fastify';
import { readAppendBody } from '../events/append-body.js';
import { BATCH_SCHEMA } from '../events/events.requests.js';
import { Operation } from '../http/authentication.js';
import { requireNoFields } from '../http/dto.js';
import type { Request } from '../http/request.js';
import { OpenWaits } from '../http/open-waits.js';
import { holdingOf, LEASE_PATH } from './holding.js';
import { readRequestBody } from './request-body.js';
import { WorkerGateway } from './worker-gateway.js';
import { RequestOpenedDto, RequestStateDto, TurnStartDto } from './workers.answers.js';
import {
  BatchDto,
  NewRequestDto,
  ResolutionPollDto,
  TurnEndingDto,
  UsageReportDto,
} from './workers.requests.js';

function batchOf({ params }: Request, { batch }: BatchDto): Batch {
  return { turn_id: params.turn_id!, batch };
}

/** What a worker does within a turn. */
@ApiTags('Workers')
@Controller(`v1/worker/${LEASE_PATH}`)
export class WorkController {
  constructor(
    private readonly gateway: WorkerGateway,
    private readonly waits: OpenWaits,
  ) {}

  @Post('turns/:turn_id/start')
  @HttpCode(200)
  @Operation('worker', 'Start a turn, and get its message')
  @ApiOkResponse({ type: TurnStartDto })
  start(@Req() request: Request): Promise<TurnStartDto> {
    requireNoFields(request.body);
    return this.gateway.startTurn(holdingOf(request), request.params.turn_id!);
  }

  @Post('turns/:turn_id/events')
  @HttpCode(204)
  @Operation('worker', "Append the agent's content events", { takesQuery: true })
  @ApiBody({ schema: BATCH_SCHEMA })
  append(@Req() request: Request, @Query() query: BatchDto): Promise<void> {
    const { events } = readAppendBody(request.body as Buffer | undefined);
    return this.gateway.appendEvents(holdingOf(request), batchOf(request, query), events);
  }

  @Post('turns/:turn_id/usage')
  @HttpCode(204)
  @Operation('worker', 'Report tokens spent since the last report', { takesQuery: true })
  reportUsage(
    @Req() request: Request,
    @Query() query: BatchDto,
    @Body() usage: UsageReportDto,
  ): Promise<void> {
    return this.gateway.reportUsage(holdingOf(request), batchOf(request, query), usage);
  }

  @Post('turns/:turn_id/requests')
  @HttpCode(200)
  @Operation('worker', 'Ask a person for a permission or for answers', { takesQuery: true })
  @ApiBody({ type: NewRequestDto })
  @ApiOkResponse({ type: RequestOpenedDto })
  openRequest(@Req() request: Request, @Query() query: BatchDto): Promise<RequestOpenedDto> {
    const asked = readRequestBody(request.body as Buffer | undefined);
    return this.gateway.openRequest(holdingOf(request), batchOf(request, query), asked);
  }

  @Get('requests/:request_id')
  @Operation('worker', 'Wait for the answer to a request', { takesQuery: true })
  @ApiOkResponse({ type: RequestStateDto })
  awaitResolution(
    @Req() request: Request,
    @Query() { wait = 0 }: ResolutionPollDto,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<RequestStateDto> {
    return this.gateway.awaitResolution(
      holdingOf(request),
      request.params.request_id!,
      wait,
      this.waits.signalFor(reply),
    );
  }

  @Post('turns/:turn_id/end')
  @HttpCode(204)
  @Operation('worker', 'End a turn: its outcome, its usage and a checkpoint, in one append')
  end(@Req() request: Request, @Body() ending: TurnEndingDto): Promise<void> {
    return this.gateway.endTurn(holdingOf(request), request.params.turn_id!, ending);
  }
}
