import { Controller, Delete, Get, HttpCode, Put, Req } from '@nestjs/common';
import { ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { notFound, projectsSeenBy } from '@turnlog/domain';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { requireNoFields } from '../http/dto.js';
import { idIn, projectIdOf, type Request } from '../http/request.js';
import { MemberDto } from './projects.answers.js';

@ApiTags('Projects')
@Controller('projects/:projectId/members')
export class MembersController extends BusController {
  @Get()
  @Operation(['sessions:read', 'admin'], "List a project's members")
  @ApiOkResponse({ type: [MemberDto] })
  async list(@Req() request: Request): Promise<MemberDto[]> {
    const workspace = await this.workspace();
    const projectId = projectIdOf(request);
    const project = projectsSeenBy(workspace, request.caller).find(({ id }) => id === projectId);
    if (!project) throw notFound('Project', projectId);
    return [...project.memberIds].flatMap((id) => {
      const named = workspace.users.get(id) ?? workspace.keys.get(id);
      return named ? [{ id, kind: 'key_id' in named ? 'key' : 'user', name: named.name }] : [];
    });
  }

  @Put(':memberId')
  @HttpCode(204)
  @Operation(
    ['sessions:write', 'admin'],
    "Add a user or a service key; for the project's creator or the scope admin",
  )
  add(@Req() request: Request): Promise<void> {
    requireNoFields(request.body);
    return this.set(request, true);
  }

  @Delete(':memberId')
  @HttpCode(204)
  @Operation(['sessions:write', 'admin'], "Remove a member; for the project's creator or the scope admin")
  remove(@Req() request: Request): Promise<void> {
    return this.set(request, false);
  }

  private async set(request: Request, isMember: boolean): Promise<void> {
    await this.changeWorkspace(request, {
      type: 'setMember',
      projectId: projectIdOf(request),
      memberId: idIn(request, 'memberId'),
      isMember,
    });
  }
}
