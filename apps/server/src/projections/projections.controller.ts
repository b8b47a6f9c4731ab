import { Controller, Delete, Get, HttpCode, Post, Req } from '@nestjs/common';
import { ApiAcceptedResponse, ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { ListGenerationsQuery, ReprojectCommand } from '@turnlog/projections';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { requireNoFields } from '../http/dto.js';
import type { Request } from '../http/request.js';
import { ProjectionsDto } from './projections.answers.js';

@ApiTags('Projections')
@Controller('v1/projections')
export class ProjectionsController extends BusController {
  @Get()
  @Operation('admin', "Get each generation's position, lag and last error")
  @ApiOkResponse({ type: ProjectionsDto })
  status(): Promise<ProjectionsDto> {
    return this.queries.execute(new ListGenerationsQuery());
  }

  @Post('reproject')
  @HttpCode(202)
  @Operation('admin', 'Build a new generation beside the live one, unless one is being built, and swap')
  @ApiAcceptedResponse({ type: ProjectionsDto })
  async reproject(@Req() request: Request): Promise<ProjectionsDto> {
    requireNoFields(request.body);
    await this.commands.execute(new ReprojectCommand('begin'));
    return this.status();
  }

  @Delete('reproject')
  @Operation('admin', 'Give up the generation that is being built')
  @ApiOkResponse({ type: ProjectionsDto })
  async cancel(): Promise<ProjectionsDto> {
    await this.commands.execute(new ReprojectCommand('cancel'));
    return this.status();
  }
}
