import { Body, Controller, Get, Inject, Patch, Post, Query, Req, Res } from '@nestjs/common';
import { ApiCreatedResponse, ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { lifecycleView, notFound, Refusal, type Session } from '@turnlog/domain';
import { CreateSessionCommand, GetSessionQuery } from '@turnlog/engine';
import { ListSessionsQuery, type Page } from '@turnlog/projections';
import type { FastifyReply } from 'fastify';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import {
  change,
  idempotencyOf,
  Idempotent,
  projectIdOf,
  type Request,
  sessionRefOf,
  sightOf,
  traceParentOf,
} from '../http/request.js';
import { OpenWaits } from '../http/open-waits.js';
import { JSON_TYPE, sendStream } from '../http/streaming.js';
import { ProjectSessionDto } from './projects.answers.js';
import {
  ListProjectSessionsDto,
  NameSessionDto,
  OpenSessionDto,
  TransitionDto,
} from './projects.requests.js';

const STREAMED_PAGE_SIZE = 500;

@ApiTags('Project sessions')
@Controller('projects/:projectId/sessions')
export class ProjectSessionsController extends BusController {
  @Inject() private readonly waits!: OpenWaits;

  @Post()
  @Operation('sessions:write', 'Open a session')
  @Idempotent()
  @ApiCreatedResponse({ type: ProjectSessionDto })
  async open(@Req() request: Request, @Body() body: OpenSessionDto): Promise<ProjectSessionDto> {
    const wanted = {
      projectId: projectIdOf(request),
      kind: body.kind,
      title: body.name,
      traceParent: traceParentOf(request),
    };
    const outcome = await this.commands.execute(
      new CreateSessionCommand(wanted, request.caller, idempotencyOf(request, body)),
    );
    return lifecycleView(await outcome.session());
  }

  @Get()
  @Operation('sessions:read', "List all of the project's sessions, oldest first", { takesQuery: true })
  @ApiOkResponse({ type: [ProjectSessionDto] })
  async list(
    @Req() request: Request,
    @Query() { limit, cursor }: ListProjectSessionsDto,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const projectId = await this.knownProjectId(request);
    const pageAfter = (after?: string): Promise<Page<Session>> =>
      this.queries.execute(
        new ListSessionsQuery(
          sightOf(request),
          { projectId },
          { order: 'oldest', limit: limit ?? STREAMED_PAGE_SIZE, cursor: after },
        ),
      );

    const page = await pageAfter(cursor);
    this.waits.cutIfRevoked(reply);
    if (limit === undefined)
      return sendStream(reply, { 'content-type': JSON_TYPE }, asOneArray(page, pageAfter));
    if (page.nextCursor) {
      reply.header(
        'link',
        `</projects/${projectId}/sessions?limit=${limit}&cursor=${page.nextCursor}>; rel="next"`,
      );
    }
    void reply.send(page.items.map(lifecycleView));
  }

  @Get('latest')
  @Operation('sessions:read', 'Get the newest session; the technical one only if there is no other')
  @ApiOkResponse({ type: ProjectSessionDto })
  async latest(@Req() request: Request): Promise<ProjectSessionDto> {
    const projectId = await this.knownProjectId(request);
    // A project has one technical session at most, so the two newest hold the answer.
    const { items } = await this.queries.execute(
      new ListSessionsQuery(sightOf(request), { projectId }, { order: 'newest', limit: 2 }),
    );
    const session = items.find(({ technical }) => !technical) ?? items[0];
    if (!session) throw new Refusal('NOT_FOUND', 'The project has no session yet.');
    return lifecycleView(session);
  }

  @Get(':id')
  @Operation('sessions:read', 'Get a session')
  @ApiOkResponse({ type: ProjectSessionDto })
  async get(@Req() request: Request): Promise<ProjectSessionDto> {
    return lifecycleView(await this.queries.execute(new GetSessionQuery(sessionRefOf(request))));
  }

  @Patch(':id')
  @Operation('sessions:write', 'Name a session')
  @ApiOkResponse({ type: ProjectSessionDto })
  async rename(@Req() request: Request, @Body() { name }: NameSessionDto): Promise<ProjectSessionDto> {
    const outcome = await this.commands.execute(change(request, { type: 'rename', title: name }));
    return lifecycleView(await outcome.session());
  }

  @Post(':id/transition')
  @Operation('sessions:control', 'Move a session to its next status')
  @Idempotent()
  @ApiCreatedResponse({ type: ProjectSessionDto })
  async transition(@Req() request: Request, @Body() body: TransitionDto): Promise<ProjectSessionDto> {
    const mayRecover = request.caller.scopes.includes('sessions:recover');
    const command = {
      type: 'transition',
      status: body.status,
      reason: body.reason ?? null,
      mayRecover,
    } as const;
    const outcome = await this.commands.execute(change(request, command, body));
    return lifecycleView(await outcome.session());
  }

  private async knownProjectId(request: Request): Promise<string> {
    const projectId = projectIdOf(request);
    if (!(await this.workspace()).projects.has(projectId)) throw notFound('Project', projectId);
    return projectId;
  }
}

async function* asOneArray(
  first: Page<Session>,
  pageAfter: (cursor: string) => Promise<Page<Session>>,
): AsyncGenerator<string> {
  const joined = ({ items }: Page<Session>): string => JSON.stringify(items.map(lifecycleView)).slice(1, -1);
  yield `[${joined(first)}`;
  for (let page = first; page.nextCursor;) {
    page = await pageAfter(page.nextCursor);
    yield `,${joined(page)}`;
  }
  yield ']';
}
