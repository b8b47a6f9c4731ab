import { Body, Controller, Get, Post, Put, Req } from '@nestjs/common';
import { ApiCreatedResponse, ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { newId } from '@turnlog/engine';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import type { Request } from '../http/request.js';
import { RepositoryDto, RepositoryListDto, RepositorySettingsDto } from './catalog.dto.js';
import { CATALOG_READERS, newNameIn } from './names.js';
import { checkRepositoryUrl } from './repository-url.js';

@ApiTags('Catalog')
@Controller('v1/repositories')
export class RepositoriesController extends BusController {
  @Get()
  @Operation(CATALOG_READERS, 'List repositories')
  @ApiOkResponse({ type: RepositoryListDto })
  async list(): Promise<RepositoryListDto> {
    return {
      items: Array.from((await this.workspace()).repositories, ([id, settings]) => ({ id, ...settings })),
    };
  }

  @Post()
  @Operation('admin', 'Add a repository under a new id')
  @ApiCreatedResponse({ type: RepositoryDto })
  create(@Req() request: Request, @Body() body: RepositorySettingsDto): Promise<RepositoryDto> {
    return this.store(request, newId(), body);
  }

  @Put(':repository_id')
  @Operation('admin', 'Add a repository under this id, or replace its settings')
  @ApiOkResponse({ type: RepositoryDto })
  set(@Req() request: Request, @Body() body: RepositorySettingsDto): Promise<RepositoryDto> {
    return this.store(request, newNameIn(request, 'repository_id'), body);
  }

  private async store(
    request: Request,
    id: string,
    { url, ref }: RepositorySettingsDto,
  ): Promise<RepositoryDto> {
    const settings = { url: checkRepositoryUrl(url), ref: ref ?? null };
    await this.changeWorkspace(request, { type: 'setRepository', repositoryId: id, settings });
    return { id, ...settings };
  }
}
