import { setTimeout as sleep } from 'node:timers/promises';
import { Controller, HttpCode, Post, Req, Res } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { asRefusal } from '@turnlog/engine';
import { CheckReadModelsQuery, type CheckResult } from '@turnlog/projections';
import type { CheckLine } from '@turnlog/sdk';
import type { FastifyReply } from 'fastify';
import { Operation } from '../http/authentication.js';
import { requireNoFields } from '../http/dto.js';
import { OpenWaits } from '../http/open-waits.js';
import type { Request } from '../http/request.js';
import { NDJSON_TYPE, sendStream } from '../http/streaming.js';

const PROGRESS_MS = 500;

const line = (value: CheckLine): string => `${JSON.stringify(value)}\n`;

@ApiTags('Audit')
@Controller('v1/audit')
export class CheckController {
  constructor(
    private readonly queries: QueryBus,
    private readonly waits: OpenWaits,
  ) {}

  @Post('check')
  @HttpCode(200)
  @Operation('audit', 'Refold the log, and compare every read model with it')
  @ApiOkResponse({
    description: 'Lines of `type` `progress`, then one `result`, or one `error` if the check could not end.',
    content: { [NDJSON_TYPE]: { schema: { type: 'string' } } },
  })
  check(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    requireNoFields(request.body);
    return sendStream(reply, { 'content-type': NDJSON_TYPE }, this.lines(this.waits.signalFor(reply)));
  }

  /** Progress also keeps the connection from falling silent. */
  private async *lines(signal: AbortSignal): AsyncGenerator<string> {
    let progress = 0;
    const checking = this.queries.execute(
      new CheckReadModelsQuery({ signal, onProgress: (share) => (progress = Math.max(progress, share)) }),
    );
    const outcome = (): Promise<CheckResult | void> => Promise.race([checking, sleep(PROGRESS_MS)]);

    let result = await outcome();
    try {
      for (; !result; result = await outcome()) yield line({ type: 'progress', progress });
    } catch (error) {
      const refusal = asRefusal(error);
      if (!refusal) throw error;
      return yield line({ type: 'error', code: refusal.code, message: refusal.message });
    }
    yield line({
      type: 'result',
      generation: result.generation,
      event_count: result.eventCount,
      row_count: result.rowCount,
      difference_count: result.differenceCount,
      differences: [...result.differences],
    });
  }
}
