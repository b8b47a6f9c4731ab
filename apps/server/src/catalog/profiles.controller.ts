import { Body, Controller, Get, HttpCode, Post, Put, Req } from '@nestjs/common';
import { ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { notFound, type Workspace } from '@turnlog/domain';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { requireNoFields } from '../http/dto.js';
import { idIn, type Request } from '../http/request.js';
import { ProfileDto, ProfileListDto, ProfileSettingsDto } from './catalog.dto.js';
import { CATALOG_READERS, newNameIn } from './names.js';

function profileView({ profiles, defaultProfileId }: Workspace, id: string): ProfileDto {
  const profile = profiles.get(id);
  if (!profile) throw notFound('Profile', id);
  return { id, ...profile.settings, blocked: profile.isBlocked, default: id === defaultProfileId };
}

@ApiTags('Catalog')
@Controller('v1/profiles')
export class ProfilesController extends BusController {
  @Get()
  @Operation(CATALOG_READERS, 'List profiles')
  @ApiOkResponse({ type: ProfileListDto })
  async list(): Promise<ProfileListDto> {
    const workspace = await this.workspace();
    return { items: [...workspace.profiles.keys()].map((id) => profileView(workspace, id)) };
  }

  @Get(':profile_id')
  @Operation(CATALOG_READERS, 'Get a profile')
  @ApiOkResponse({ type: ProfileDto })
  async get(@Req() request: Request): Promise<ProfileDto> {
    return profileView(await this.workspace(), idIn(request, 'profile_id'));
  }

  @Put(':profile_id')
  @Operation('admin', 'Create a profile, or replace all of its settings')
  @ApiOkResponse({ type: ProfileDto })
  async set(@Req() request: Request, @Body() body: ProfileSettingsDto): Promise<ProfileDto> {
    const profileId = newNameIn(request, 'profile_id');
    const settings = {
      base_id: body.base_id ?? null,
      model: body.model ?? null,
      auto_allow_tools: body.auto_allow_tools ?? null,
      request_timeout_seconds: body.request_timeout_seconds ?? null,
      idle_timeout_seconds: body.idle_timeout_seconds ?? null,
    };
    return profileView(
      await this.changeWorkspace(request, { type: 'setProfile', profileId, settings }),
      profileId,
    );
  }

  @Post(':profile_id/block')
  @HttpCode(200)
  @Operation('admin', 'Stop new messages and turns on this profile and on all based on it')
  @ApiOkResponse({ type: ProfileDto })
  block(@Req() request: Request): Promise<ProfileDto> {
    return this.mark(request, 'blocked');
  }

  @Post(':profile_id/unblock')
  @HttpCode(200)
  @Operation('admin', 'Lift a block')
  @ApiOkResponse({ type: ProfileDto })
  unblock(@Req() request: Request): Promise<ProfileDto> {
    return this.mark(request, 'unblocked');
  }

  @Post(':profile_id/default')
  @HttpCode(200)
  @Operation('admin', 'Make it the profile of sessions that name none')
  @ApiOkResponse({ type: ProfileDto })
  makeDefault(@Req() request: Request): Promise<ProfileDto> {
    return this.mark(request, 'made_default');
  }

  private async mark(request: Request, mark: 'blocked' | 'unblocked' | 'made_default'): Promise<ProfileDto> {
    requireNoFields(request.body);
    const profileId = idIn(request, 'profile_id');
    return profileView(
      await this.changeWorkspace(request, { type: 'markProfile', profileId, mark }),
      profileId,
    );
  }
}
