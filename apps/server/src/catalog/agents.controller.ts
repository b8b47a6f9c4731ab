import { Body, Controller, Delete, Get, HttpCode, Post, Put, Req } from '@nestjs/common';
import { ApiCreatedResponse, ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { notFound, type Release, type Workspace } from '@turnlog/domain';
import { newId } from '@turnlog/engine';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { requireNoFields } from '../http/dto.js';
import { idIn, type Request } from '../http/request.js';
import { AgentDto, AgentListDto, NewAgentDto, NewReleaseDto, ReleaseOfAgentDto } from './catalog.dto.js';
import { CATALOG_READERS } from './names.js';

const releaseView = ({ release_id: id, ...release }: Release): ReleaseOfAgentDto => ({ id, ...release });

function agentView({ agents }: Workspace, id: string): AgentDto {
  const agent = agents.get(id);
  if (!agent) throw notFound('Agent', id);
  return { id, name: agent.name, admin_ids: [...agent.adminIds], releases: agent.releases.map(releaseView) };
}

@ApiTags('Catalog')
@Controller('v1/agents')
export class AgentsController extends BusController {
  @Get()
  @Operation(CATALOG_READERS, 'List agents, with their releases and admins')
  @ApiOkResponse({ type: AgentListDto })
  async list(): Promise<AgentListDto> {
    const workspace = await this.workspace();
    return { items: [...workspace.agents.keys()].map((id) => agentView(workspace, id)) };
  }

  @Get(':agent_id')
  @Operation(CATALOG_READERS, 'Get an agent')
  @ApiOkResponse({ type: AgentDto })
  async get(@Req() request: Request): Promise<AgentDto> {
    return agentView(await this.workspace(), idIn(request, 'agent_id'));
  }

  @Post()
  @Operation('admin', 'Create an agent')
  @ApiCreatedResponse({ type: AgentDto })
  async create(@Req() request: Request, @Body() { name }: NewAgentDto): Promise<AgentDto> {
    const agentId = newId();
    return agentView(await this.changeWorkspace(request, { type: 'createAgent', agentId, name }), agentId);
  }

  @Post(':agent_id/releases')
  @Operation('admin', 'Add a release, from which sessions of the agent start')
  @ApiCreatedResponse({ type: ReleaseOfAgentDto })
  async release(@Req() request: Request, @Body() body: NewReleaseDto): Promise<ReleaseOfAgentDto> {
    const { version = null, profile_id = null, repository_id = null } = body;
    const release = {
      release_id: newId(),
      agent_id: idIn(request, 'agent_id'),
      version,
      profile_id,
      repository_id,
    };
    await this.changeWorkspace(request, { type: 'releaseAgent', release });
    return releaseView(release);
  }

  @Put(':agent_id/admins/:user_id')
  @HttpCode(204)
  @Operation('admin', "Let a user see the agent's sessions and usage")
  addAdmin(@Req() request: Request): Promise<void> {
    requireNoFields(request.body);
    return this.setAdmin(request, true);
  }

  @Delete(':agent_id/admins/:user_id')
  @HttpCode(204)
  @Operation('admin', 'Remove an admin of the agent')
  removeAdmin(@Req() request: Request): Promise<void> {
    return this.setAdmin(request, false);
  }

  private async setAdmin(request: Request, isAdmin: boolean): Promise<void> {
    await this.changeWorkspace(request, {
      type: 'setAgentAdmin',
      agentId: idIn(request, 'agent_id'),
      userId: idIn(request, 'user_id'),
      isAdmin,
    });
  }
}
