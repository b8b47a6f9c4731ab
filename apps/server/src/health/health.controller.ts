import { Controller, Get, Res } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiServiceUnavailableResponse, ApiTags } from '@nestjs/swagger';
import { EventLog } from '@turnlog/log';
import { ReadModels } from '@turnlog/projections';
import type { FastifyReply } from 'fastify';
import { LivenessDto, ReadinessDto } from './health.answers.js';
import { probe } from './probe.js';

const stateOf = async (asking: Promise<unknown>): Promise<'up' | 'down'> =>
  (await probe(asking.then(() => 'up' as const))) ?? 'down';

@ApiTags('Health')
@Controller()
export class HealthController {
  constructor(
    private readonly log: EventLog,
    private readonly readModels: ReadModels,
  ) {}

  @Get('healthz')
  @ApiOperation({ summary: 'Whether the process is alive' })
  @ApiOkResponse({ type: LivenessDto })
  alive(): LivenessDto {
    return { status: 'ok' };
  }

  /** Anyone may ask, so causes go to the server's log and not into the answer. */
  @Get('readyz')
  @ApiOperation({ summary: 'Whether the stores answer and the read models keep up' })
  @ApiOkResponse({ type: ReadinessDto, description: 'Every route can be served.' })
  @ApiServiceUnavailableResponse({
    type: ReadinessDto,
    description: 'A store is down, or the read models are being rebuilt or failing.',
  })
  async ready(@Res() reply: FastifyReply): Promise<void> {
    const [log, database] = await Promise.all([stateOf(this.log.end()), stateOf(this.readModels.ping())]);
    const projections = this.readModels.health;
    const isReady = log === 'up' && database === 'up' && projections.status === 'current';
    if (!isReady) reply.status(503).header('retry-after', '1');
    void reply.send({ status: isReady ? 'ok' : 'unavailable', log, database, projections });
  }
}
