import { Controller, Get, Inject, Query, Req, Res } from '@nestjs/common';
import {
  ApiHeader,
  ApiNoContentResponse,
  ApiExtraModels,
  ApiOkResponse,
  ApiTags,
  getSchemaPath,
} from '@nestjs/swagger';
import { GetEventQuery, ReadEventsQuery, StreamEventsQuery } from '@turnlog/engine';
import type { Chunk } from '@turnlog/log';
import type { FastifyReply } from 'fastify';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { requireUnset, toDto } from '../http/dto.js';
import { canonicalId } from '../http/fields.js';
import { type Request, sessionRefOf } from '../http/request.js';
import { OpenWaits } from '../http/open-waits.js';
import { holdOf, JSON_TYPE, NDJSON_TYPE, sendStream } from '../http/streaming.js';
import { EventDto, EventPageDto } from './events.answers.js';
import { DEFAULT_PAGE_LIMIT, ReadEventsDto, ResumeHeaderDto } from './events.requests.js';
import { ndjsonBody, pageBody, SSE_KEEP_ALIVE } from './framing.js';
import { sseBody } from './sse-body.js';

const SSE_TYPE = 'text/event-stream';
const KEEP_ALIVE_MS = 15_000;

@ApiTags('Events')
@ApiExtraModels(EventPageDto)
@Controller(['v1/sessions/:id/events', 'projects/:projectId/sessions/:id/events'])
export class ReadEventsController extends BusController {
  @Inject() private readonly waits!: OpenWaits;

  @Get()
  @Operation('sessions:read', 'Replay events: a page, all as NDJSON, or live as SSE, by the Accept header', {
    takesQuery: true,
  })
  @ApiHeader({
    name: 'Last-Event-ID',
    required: false,
    description: 'With SSE, it takes the place of `afterSeq`.',
  })
  @ApiOkResponse({
    content: {
      'application/json': { schema: { $ref: getSchemaPath(EventPageDto) } },
      [NDJSON_TYPE]: { schema: { type: 'string' } },
      [SSE_TYPE]: { schema: { type: 'string' } },
    },
  })
  @ApiNoContentResponse({ description: 'An SSE reader already has the closing event.' })
  async read(
    @Req() request: Request,
    @Query() query: ReadEventsDto,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const { afterSeq = 0, limit = DEFAULT_PAGE_LIMIT, latest = false, wait: seconds, throughSeq } = query;
    const accept = request.headers.accept?.toLowerCase() ?? '';
    if (accept.includes(SSE_TYPE) || !accept.includes(NDJSON_TYPE))
      requireUnset({ throughSeq }, `Accept is not ${NDJSON_TYPE}`);
    const stream = { afterSeq, throughSeq, latest: latest ? limit : undefined };
    if (accept.includes(SSE_TYPE)) return this.follow(request, stream, reply);

    if (accept.includes(NDJSON_TYPE)) {
      const chunks = await this.queries.execute(
        new StreamEventsQuery(sessionRefOf(request), stream, holdOf(request)),
      );
      this.waits.cutIfRevoked(reply);
      return sendStream(reply, { 'content-type': NDJSON_TYPE }, ndjsonBody(chunks!));
    }
    const wait = seconds ? { seconds, signal: this.waits.signalFor(reply) } : undefined;
    const page = await this.queries.execute(
      new ReadEventsQuery(sessionRefOf(request), { afterSeq, limit, latest, wait, hold: holdOf(request) }),
    );
    return sendStream(reply, { 'content-type': JSON_TYPE }, pageBody(page));
  }

  @Get(':eventId')
  @Operation('sessions:read', 'Get one event')
  @ApiOkResponse({ type: EventDto })
  async get(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const event = await this.queries.execute(
      new GetEventQuery(sessionRefOf(request), canonicalId(request.params.eventId!)),
    );
    void reply.type(JSON_TYPE).send(event.line);
  }

  private async follow(
    request: Request,
    asked: StreamEventsQuery['stream'],
    reply: FastifyReply,
  ): Promise<void> {
    const resume = toDto(ResumeHeaderDto, { 'Last-Event-ID': request.headers['last-event-id'] || undefined });
    const lastSeen = resume['Last-Event-ID'];
    const start = lastSeen === undefined ? asked : { afterSeq: lastSeen };
    const followUntil = this.waits.signalFor(reply);
    const followFrom = (from: typeof asked): Promise<AsyncIterable<Chunk> | null> =>
      this.queries.execute(
        new StreamEventsQuery(sessionRefOf(request), { ...from, followUntil }, holdOf(request)),
      );
    const chunks = await followFrom(start);
    if (!chunks) return void reply.status(204).send();

    const { raw } = reply;
    const keepAlive = setInterval(
      () => raw.writableEnded || raw.writableNeedDrain || raw.write(SSE_KEEP_ALIVE),
      KEEP_ALIVE_MS,
    );
    // The last header tells nginx not to hold frames back.
    await sendStream(
      reply,
      { 'content-type': SSE_TYPE, 'cache-control': 'no-store', 'x-accel-buffering': 'no' },
      sseBody(chunks, (afterSeq) => followFrom({ afterSeq }), request.ticket),
      // The body charges for its own frames.
      () => undefined,
    ).finally(() => clearInterval(keepAlive));
  }
}
