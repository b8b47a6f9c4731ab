import { Readable } from 'node:stream';
import { Body, Controller, Get, HttpCode, Post, Put, Query, Req, Res } from '@nestjs/common';
import { ApiBody, ApiConsumes, ApiOkResponse, ApiParam, ApiTags } from '@nestjs/swagger';
import { BLOB_KINDS } from '@turnlog/blobs';
import { invalidField, notFound, Refusal } from '@turnlog/domain';
import { type BlobRef, MAX_PACKED_BLOB_BYTES, MAX_PACKED_BLOBS } from '@turnlog/sdk';
import type { FastifyReply } from 'fastify';
import { BYTES_SCHEMA, BYTES_TYPE, Download, sendBytes } from '../files/download.js';
import { Operation } from '../http/authentication.js';
import { limitGathering } from '../http/gathering.js';
import type { Request } from '../http/request.js';
import { NDJSON_TYPE } from '../http/streaming.js';
import { holdingOf, LEASE_PATH } from './holding.js';
import { readPackBody } from './pack-body.js';
import { WorkerGateway } from './worker-gateway.js';
import { HistoryDto, PackReadDto } from './workers.requests.js';

const PACK =
  `Up to ${MAX_PACKED_BLOBS} blobs of up to ${MAX_PACKED_BLOB_BYTES} bytes, in a row. ` +
  'Each is its hash in 64 digits, its length in 4 bytes, big-endian, and its content.';

const OfKind = (): MethodDecorator => ApiParam({ name: 'kind', enum: [...BLOB_KINDS] });

function kindOf({ params }: Request): BlobRef['kind'] {
  const kind = BLOB_KINDS.find((each) => each === params.kind);
  if (!kind) throw notFound('Kind of blob', params.kind!);
  return kind;
}

function uploadOf(request: Request): { bytes: number; body: AsyncIterable<Uint8Array> } {
  if (!(request.body instanceof Readable))
    throw new Refusal('UNSUPPORTED_MEDIA_TYPE', `The header Content-Type must be ${BYTES_TYPE}.`);
  const length = request.headers['content-length'];
  if (length === undefined) throw invalidField('Content-Length', 'is required.');
  // Left open when a check fails halfway, so that the refusal can still be sent.
  return { bytes: Number(length), body: request.body.iterator({ destroyOnReturn: false }) };
}

/** What a worker may read and store of a session while it holds it. */
@ApiTags('Workers')
@Controller(`v1/worker/${LEASE_PATH}`)
export class LeasedDataController {
  private readonly gather = limitGathering();

  constructor(private readonly gateway: WorkerGateway) {}

  @Put('blobs/:kind/:sha256')
  @OfKind()
  @HttpCode(204)
  @Operation('worker', 'Upload a blob: of kind `files` for a checkpoint, or `events` for an event', {
    takesBytes: true,
  })
  @ApiConsumes(BYTES_TYPE)
  @ApiBody({ schema: BYTES_SCHEMA })
  upload(@Req() request: Request): Promise<void> {
    const blob = { ...uploadOf(request), sha256: request.params.sha256! };
    return this.gateway.putBlobs(holdingOf(request), kindOf(request), [blob]);
  }

  @Post('blobs/:kind')
  @OfKind()
  @HttpCode(204)
  @Operation('worker', 'Upload a pack of small blobs', { takesBytes: true })
  @ApiConsumes(BYTES_TYPE)
  @ApiBody({ description: PACK, schema: BYTES_SCHEMA })
  async uploadPack(@Req() request: Request): Promise<void> {
    const { bytes, body } = uploadOf(request);
    await this.gateway.putBlobs(holdingOf(request), kindOf(request), await readPackBody(bytes, body));
  }

  @Post('blobs/:kind/reads')
  @OfKind()
  @HttpCode(200)
  @Operation('worker', 'Download a pack of small blobs, without those that are missing or larger')
  @ApiOkResponse({ description: PACK, content: { [BYTES_TYPE]: { schema: BYTES_SCHEMA } } })
  async downloadPack(
    @Req() request: Request,
    @Body() { hashes }: PackReadDto,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const packed = await this.gather(() =>
      this.gateway.readPack(holdingOf(request), kindOf(request), hashes),
    );
    await sendBytes(reply, { bytes: packed.length, body: Readable.from([packed]) }, 'pack');
  }

  @Get('blobs/:kind/:sha256')
  @OfKind()
  @Operation('worker', 'Download a blob')
  @Download()
  async download(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const blob = { kind: kindOf(request), sha256: request.params.sha256! };
    // The worker checks the hash. Checked here, damage would look like an outage, and be tried for ever.
    await sendBytes(reply, await this.gateway.openBlob(holdingOf(request), blob), blob.sha256);
  }

  @Get('events')
  @Operation('worker', 'Read the last events before a seq, up to 512 KiB of them', { takesQuery: true })
  @ApiOkResponse({ description: 'Oldest first.', content: { [NDJSON_TYPE]: { schema: { type: 'string' } } } })
  async history(
    @Req() request: Request,
    @Query() { beforeSeq = Infinity }: HistoryDto,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    void reply.type(NDJSON_TYPE).send(await this.gateway.readHistory(holdingOf(request), beforeSeq));
  }
}
