import { Controller, Get, Req, Res } from '@nestjs/common';
import { ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { forbidden, isAdmin } from '@turnlog/domain';
import type { FastifyReply } from 'fastify';
import { prometheusContentType } from 'prom-client';
import { Operation } from '../http/authentication.js';
import type { Request } from '../http/request.js';
import { Metrics } from './metrics.js';

@ApiTags('Health')
@Controller('metrics')
export class MetricsController {
  constructor(private readonly metrics: Metrics) {}

  /** A service key with `sessions:read` and no project is the weakest there is: it sees no session. */
  @Get()
  @Operation(['sessions:read', 'admin'], 'Get metrics for Prometheus, as a service key or an admin')
  @ApiOkResponse({ content: { 'text/plain': { schema: { type: 'string' } } } })
  async scrape(@Req() { caller }: Request, @Res() reply: FastifyReply): Promise<void> {
    // The figures count sessions that a member may not see. Only an admin issues service keys.
    if (caller.user && !isAdmin(caller)) throw forbidden('Metrics are for service keys and admins.');
    const text = await this.metrics.scrape();
    void reply.type(prometheusContentType).send(text);
  }
}
