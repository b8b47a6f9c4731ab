import { Controller, Get, Redirect, Res } from '@nestjs/common';
import {
  ApiExcludeEndpoint,
  ApiOkResponse,
  ApiOperation,
  ApiServiceUnavailableResponse,
  ApiTags,
} from '@nestjs/swagger';
import { EventLog } from '@turnlog/log';
import { ReadModels } from '@turnlog/projections';
import type { FastifyReply } from 'fastify';

@ApiTags('Health')
@Controller()
export class HealthController {
  constructor(
    private readonly log: EventLog,
    private readonly readModels: ReadModels,
  ) {}

  @Get()
  @Redirect('/docs')
  @ApiExcludeEndpoint()
  home(): void {}

  @Get('healthz')
  @ApiOperation({ summary: 'Whether the process is alive' })
  alive(): { status: 'ok' } {
    return { status: 'ok' };
  }

  /** Anyone may ask, so causes go to the server's log and not into the answer. */
  @Get('readyz')
  @ApiOperation({ summary: 'Whether the log answers and the read models keep up' })
  @ApiOkResponse({ description: 'Every route can be served.' })
  @ApiServiceUnavailableResponse({
    description: 'The log is down, or the read models are being rebuilt or failing.',
  })
  async ready(@Res() reply: FastifyReply): Promise<void> {
    const log = await this.log.end().then(
      () => 'up',
      () => 'down',
    );
    const projections = this.readModels.projector.health;
    const isReady = log === 'up' && projections.status === 'current';
    if (!isReady) reply.status(503).header('retry-after', '1');
    void reply.send({ status: isReady ? 'ok' : 'unavailable', log, projections });
  }
}
