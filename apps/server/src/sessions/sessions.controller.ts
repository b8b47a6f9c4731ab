import { Body, Controller, Get, Patch, Post, Query, Req } from '@nestjs/common';
import { ApiCreatedResponse, ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { DEFAULT_PROJECT_ID, runView, sessionStatus, usageView } from '@turnlog/domain';
import { CreateSessionCommand, GetSessionQuery } from '@turnlog/engine';
import { ListSessionsQuery } from '@turnlog/projections';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import {
  change,
  idempotencyOf,
  Idempotent,
  type Request,
  sessionRefOf,
  sightOf,
  traceParentOf,
} from '../http/request.js';
import { SessionCreatedDto, SessionDto, SessionPageDto, SessionUsageDto } from './sessions.answers.js';
import {
  CreateSessionDto,
  DEFAULT_LIST_LIMIT,
  GetSessionDto,
  ListSessionsDto,
  RenameSessionDto,
} from './sessions.requests.js';
import { messageAccepted } from './turns.controller.js';

@ApiTags('Sessions')
@Controller('v1/sessions')
export class SessionsController extends BusController {
  @Post()
  @Operation('sessions:write', 'Create a session with its first message')
  @Idempotent()
  @ApiCreatedResponse({ type: SessionCreatedDto })
  async create(@Req() request: Request, @Body() body: CreateSessionDto): Promise<SessionCreatedDto> {
    const wanted = {
      message: body.message,
      title: body.title,
      projectId: body.project_id ?? DEFAULT_PROJECT_ID,
      kind: body.kind ?? 'criativa',
      profileId: body.profile_id,
      agentReleaseId: body.agent_release_id,
      repositoryId: body.repository_id,
      traceParent: traceParentOf(request),
    };
    const outcome = await this.commands.execute(
      new CreateSessionCommand(wanted, request.caller, idempotencyOf(request, body)),
    );
    const session = await outcome.session();
    return { session_id: session.id, ...messageAccepted(outcome), status: sessionStatus(session) };
  }

  @Get()
  @Operation('sessions:read', 'List sessions, newest first', { takesQuery: true })
  @ApiOkResponse({ type: SessionPageDto })
  async list(@Req() request: Request, @Query() query: ListSessionsDto): Promise<SessionPageDto> {
    const filter = {
      status: query.status,
      admissionState: query.admission_state,
      attention: query.attention,
      projectId: query.project_id,
      agentId: query.agent_id,
      profileId: query.profile_id,
      needsPerson: query.needs_person,
      technical: query.technical,
      text: query.q,
    };
    const { limit = DEFAULT_LIST_LIMIT, cursor } = query;
    const page = await this.queries.execute(
      new ListSessionsQuery(sightOf(request), filter, { order: 'newest', limit, cursor }),
    );
    return { items: page.items.map(runView), next_cursor: page.nextCursor };
  }

  @Get(':id')
  @Operation('sessions:read', 'Get a session, now or at an earlier seq', { takesQuery: true })
  @ApiOkResponse({ type: SessionDto })
  async get(@Req() request: Request, @Query() { atSeq }: GetSessionDto): Promise<SessionDto> {
    return runView(await this.queries.execute(new GetSessionQuery(sessionRefOf(request), atSeq)));
  }

  @Patch(':id')
  @Operation('sessions:write', 'Rename a session')
  @ApiOkResponse({ type: SessionDto })
  async rename(@Req() request: Request, @Body() { title }: RenameSessionDto): Promise<SessionDto> {
    const outcome = await this.commands.execute(change(request, { type: 'rename', title }));
    return runView(await outcome.session());
  }

  @Get(':id/usage')
  @Operation('sessions:read', "Get a session's estimated cost and tokens")
  @ApiOkResponse({ type: SessionUsageDto })
  async usage(@Req() request: Request): Promise<SessionUsageDto> {
    return usageView(await this.queries.execute(new GetSessionQuery(sessionRefOf(request))));
  }
}
