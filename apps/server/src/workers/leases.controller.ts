import { Body, Controller, Get, HttpCode, Post, Query, Req, Res } from '@nestjs/common';
import { ApiBody, ApiOkResponse, ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { Operation } from '../http/authentication.js';
import { requireNoFields, toDto } from '../http/dto.js';
import { parseJsonBody } from '../http/json-body.js';
import type { Request } from '../http/request.js';
import { OpenWaits } from '../http/open-waits.js';
import { holdingOf, LEASE_PATH } from './holding.js';
import { WorkerGateway } from './worker-gateway.js';
import { ClaimedDto, HeartbeatAnswerDto, OrderDto } from './workers.answers.js';
import { ClaimDto, HeartbeatDto, OrderPollDto, ReleaseDto } from './workers.requests.js';

/** How a worker gets, keeps and gives up sessions. */
@ApiTags('Workers')
@Controller('v1/worker')
export class LeasesController {
  constructor(
    private readonly gateway: WorkerGateway,
    private readonly waits: OpenWaits,
  ) {}

  @Post('claims')
  @HttpCode(200)
  @Operation('worker', 'Lease the sessions that have waited longest')
  @ApiOkResponse({ type: ClaimedDto })
  claim(
    @Req() { caller }: Request,
    @Body() body: ClaimDto,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<ClaimedDto> {
    return this.gateway.claim(
      caller,
      { ...body, max: body.max ?? 1, wait: body.wait ?? 0 },
      this.waits.signalFor(reply),
    );
  }

  @Post('heartbeats')
  @HttpCode(200)
  @Operation('worker', 'Renew leases')
  @ApiOkResponse({ type: HeartbeatAnswerDto })
  heartbeat(@Req() { caller }: Request, @Body() { leases }: HeartbeatDto): Promise<HeartbeatAnswerDto> {
    return this.gateway.heartbeat(caller, leases);
  }

  @Get(`${LEASE_PATH}/order`)
  @Operation('worker', 'Wait for what to do next', { takesQuery: true })
  @ApiOkResponse({ type: OrderDto })
  nextOrder(
    @Req() request: Request,
    @Query() { known, wait = 0 }: OrderPollDto,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<OrderDto> {
    return this.gateway.nextOrder(holdingOf(request), { known, wait }, this.waits.signalFor(reply));
  }

  @Post(`${LEASE_PATH}/ready`)
  @HttpCode(204)
  @Operation('worker', 'Say that the checkpoint is restored')
  confirmReady(@Req() request: Request): Promise<void> {
    requireNoFields(request.body);
    return this.gateway.confirmReady(holdingOf(request));
  }

  @Post(`${LEASE_PATH}/release`)
  @HttpCode(204)
  @Operation('worker', 'Give up a session')
  @ApiBody({ type: ReleaseDto, required: false })
  release(@Req() request: Request): Promise<void> {
    const body = request.body as Buffer | undefined;
    const release = body?.length ? toDto(ReleaseDto, parseJsonBody(body).value) : {};
    return this.gateway.release(holdingOf(request), release);
  }
}
