import { Body, Controller, Delete, Get, HttpCode, Post, Req } from '@nestjs/common';
import { ApiCreatedResponse, ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { liveUsers } from '@turnlog/domain';
import { GrantAccessCommand, newId } from '@turnlog/engine';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { idIn, type Request } from '../http/request.js';
import { NewUserDto, UserDto, UserListDto, userView } from './access.dto.js';

@ApiTags('Access')
@Controller('v1/users')
export class UsersController extends BusController {
  @Post()
  @Operation('admin', 'Create a user')
  @ApiCreatedResponse({ type: UserDto })
  async create(
    @Req() { caller }: Request,
    @Body() { email, name, role, password }: NewUserDto,
  ): Promise<UserDto> {
    const command = { type: 'createUser', userId: newId(), email, name, role } as const;
    const { users } = await this.commands.execute(new GrantAccessCommand(command, password, caller));
    return userView(users.get(command.userId)!);
  }

  @Get()
  @Operation('admin', 'List users')
  @ApiOkResponse({ type: UserListDto })
  async list(): Promise<UserListDto> {
    return { items: liveUsers(await this.workspace()).map(userView) };
  }

  @Delete(':user_id')
  @HttpCode(204)
  @Operation('admin', 'Remove a user, which ends their logins and personal keys')
  async remove(@Req() request: Request): Promise<void> {
    await this.changeWorkspace(request, { type: 'removeUser', userId: idIn(request, 'user_id') });
  }
}
