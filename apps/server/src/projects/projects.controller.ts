import { Body, Controller, Get, Post, Req } from '@nestjs/common';
import { ApiCreatedResponse, ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { type Project, projectsSeenBy } from '@turnlog/domain';
import { BootstrapRepositoryCommand, newId } from '@turnlog/engine';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { projectIdOf, type Request, traceParentOf } from '../http/request.js';
import { ProjectDto, RepositoryBootstrapDto } from './projects.answers.js';
import { BootstrapRepositoryDto, CreateProjectDto } from './projects.requests.js';

const projectView = ({ id, name }: Project): ProjectDto => ({ id, name });

@ApiTags('Projects')
@Controller('projects')
export class ProjectsController extends BusController {
  @Post()
  @Operation('sessions:write', 'Create a project')
  @ApiCreatedResponse({ type: ProjectDto })
  async create(@Req() request: Request, @Body() { name }: CreateProjectDto): Promise<ProjectDto> {
    const projectId = newId();
    const { projects } = await this.changeWorkspace(request, { type: 'createProject', projectId, name });
    return projectView(projects.get(projectId)!);
  }

  @Get()
  @Operation('sessions:read', "List the caller's projects, oldest first")
  @ApiOkResponse({ type: [ProjectDto] })
  async list(@Req() { caller }: Request): Promise<ProjectDto[]> {
    return projectsSeenBy(await this.workspace(), caller).map(projectView);
  }

  @Post(':projectId/repo-bootstraps')
  @Operation('sessions:write', "Open the project's one technical session")
  @ApiCreatedResponse({ type: RepositoryBootstrapDto })
  async bootstrap(
    @Req() request: Request,
    @Body() { repositoryId, profileId }: BootstrapRepositoryDto,
  ): Promise<RepositoryBootstrapDto> {
    const bootstrap = {
      projectId: projectIdOf(request),
      repositoryId,
      profileId,
      traceParent: traceParentOf(request),
    };
    return {
      sessionId: await this.commands.execute(new BootstrapRepositoryCommand(bootstrap, request.caller)),
    };
  }
}
