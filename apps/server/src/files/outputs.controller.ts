import { Controller, Get, Req, Res } from '@nestjs/common';
import { ApiOkResponse, ApiProperty, ApiTags } from '@nestjs/swagger';
import { notFound, Refusal } from '@turnlog/domain';
import { ListOutputsQuery, MAX_BLOB_BYTES, OpenBlobQuery } from '@turnlog/engine';
import type * as Wire from '@turnlog/sdk';
import type { FastifyReply } from 'fastify';
import { TextOrNull, Whole } from '../http/answers.js';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { type Request, sessionRefOf } from '../http/request.js';
import { Download, sendBlob } from './download.js';

class OutputDto implements Wire.Output {
  @ApiProperty({ description: 'Below `out/`.' }) path!: string;
  @Whole() bytes!: number;
  @TextOrNull() sha256!: string | null;
  @ApiProperty({ description: 'It was too large to be stored.' }) omitted!: boolean;
}

class OutputListDto {
  @ApiProperty({ type: [OutputDto] }) items!: OutputDto[];
}

@ApiTags('Outputs')
@Controller('v1/sessions/:id')
export class OutputsController extends BusController {
  @Get('outputs')
  @Operation('sessions:read', 'List the files under out/ in the last checkpoint')
  @ApiOkResponse({ type: OutputListDto })
  async list(@Req() request: Request): Promise<OutputListDto> {
    return { items: await this.queries.execute(new ListOutputsQuery(sessionRefOf(request))) };
  }

  @Get('outputs/*')
  @Operation('sessions:read', 'Download an output')
  @Download()
  async download(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const path = request.params['*']!;
    const output = (await this.list(request)).items.find((each) => each.path === path);
    if (!output) throw notFound('Output', path);
    if (output.sha256 === null)
      throw new Refusal(
        'NOT_FOUND',
        `Output ${JSON.stringify(path)} was not stored: it is over ${MAX_BLOB_BYTES} bytes.`,
      );
    const blob = await this.queries.execute(new OpenBlobQuery(sessionRefOf(request), output.sha256));
    await sendBlob(reply, blob, output.sha256, path);
  }

  @Get('blobs/:sha256')
  @Operation('sessions:read', 'Download a blob that an event names, or an output by its hash')
  @Download()
  async blob(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const sha256 = request.params.sha256!.toLowerCase();
    await sendBlob(
      reply,
      await this.queries.execute(new OpenBlobQuery(sessionRefOf(request), sha256)),
      sha256,
    );
  }
}
