import { Body, Controller, Get, Header, HttpCode, Post, Req, Res } from '@nestjs/common';
import { ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { ChangePasswordCommand, LOGIN_SECONDS, LogInCommand, LogOutCommand } from '@turnlog/engine';
import type { FastifyReply } from 'fastify';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { requireNoFields } from '../http/dto.js';
import { setLoginCookie } from '../http/login-cookie.js';
import type { Request } from '../http/request.js';
import { CredentialsDto, IdentityDto, LoginDto, PasswordChangeDto, userView } from './access.dto.js';

@ApiTags('Access')
@Controller('v1/auth')
export class AuthController extends BusController {
  @Post('login')
  @HttpCode(200)
  @Header('cache-control', 'no-store')
  @Operation('public', 'Log in: gives a token, and sets it as a cookie')
  @ApiOkResponse({ type: LoginDto })
  async logIn(
    @Body() { email, password }: CredentialsDto,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<LoginDto> {
    const login = await this.commands.execute(new LogInCommand(email, password));
    setLoginCookie(reply, login.token, LOGIN_SECONDS);
    return login;
  }

  @Post('logout')
  @HttpCode(204)
  @Operation([], 'End this login')
  async logOut(
    @Req() { caller, body }: Request,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<void> {
    requireNoFields(body);
    await this.commands.execute(new LogOutCommand(caller));
    setLoginCookie(reply, '', 0);
  }

  @Post('password')
  @HttpCode(204)
  @Operation([], "Change the logged-in user's password, which ends their other logins")
  changePassword(@Req() { caller }: Request, @Body() body: PasswordChangeDto): Promise<void> {
    return this.commands.execute(
      new ChangePasswordCommand({ current: body.current_password, next: body.new_password }, caller),
    );
  }

  @Get('me')
  @Operation([], 'Get who the caller is')
  @ApiOkResponse({ type: IdentityDto })
  async me(@Req() { caller: { actor, user, loginId, scopes } }: Request): Promise<IdentityDto> {
    const { users } = await this.workspace();
    const kind = loginId ? 'login' : user ? 'personal' : 'service';
    return { id: actor.id, kind, scopes, user: user && userView(users.get(user.id)!) };
  }
}
