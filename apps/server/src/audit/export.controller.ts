import { Controller, Get, Inject, Query, Req, Res } from '@nestjs/common';
import { ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { ExportLogQuery } from '@turnlog/engine';
import type { FastifyReply } from 'fastify';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { OpenWaits } from '../http/open-waits.js';
import { type Request, sessionRefOf } from '../http/request.js';
import { holdOf, NDJSON_TYPE, sendStream } from '../http/streaming.js';
import { ExportDto } from './export.requests.js';

@ApiTags('Audit')
@Controller('v1/audit')
export class ExportController extends BusController {
  @Inject() private readonly waits!: OpenWaits;

  @Get('export')
  @Operation('audit', 'Export the log, or one session, as it stands now', { takesQuery: true })
  @ApiOkResponse({
    description: "The stored events in commit order, then a manifest of each stream's last seq and hash.",
    content: { [NDJSON_TYPE]: { schema: { type: 'string' } } },
  })
  async export(
    @Req() request: Request,
    @Query() { session_id }: ExportDto,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const ref = session_id === undefined ? undefined : sessionRefOf(request, session_id);
    const body = await this.queries.execute(new ExportLogQuery(ref, holdOf(request)));
    this.waits.cutIfRevoked(reply);
    return sendStream(reply, { 'content-type': NDJSON_TYPE, 'cache-control': 'no-store' }, body);
  }
}
