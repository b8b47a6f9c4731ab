import { Body, Controller, Delete, Get, Header, HttpCode, Post, Req } from '@nestjs/common';
import { ApiCreatedResponse, ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { keysManagedBy, refuseKeyManagement } from '@turnlog/domain';
import { GrantAccessCommand, newId, newKey } from '@turnlog/engine';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { idIn, type Request } from '../http/request.js';
import { ApiKeyListDto, IssuedApiKeyDto, keyView, NewApiKeyDto } from './access.dto.js';

@ApiTags('Access')
@Controller('v1/api-keys')
export class KeysController extends BusController {
  @Post()
  @Header('cache-control', 'no-store')
  @Operation([], "Issue a key, never above the issuer's rights; needs a login or the scope admin")
  @ApiCreatedResponse({ type: IssuedApiKeyDto })
  async issue(
    @Req() { caller }: Request,
    @Body() { name, scopes, kind, profile_ids }: NewApiKeyDto,
  ): Promise<IssuedApiKeyDto> {
    const key = newKey();
    const command = {
      type: 'issueKey',
      keyId: newId(),
      name,
      scopes,
      kind,
      profileIds: profile_ids ?? null,
    } as const;
    const { keys } = await this.commands.execute(new GrantAccessCommand(command, key, caller));
    return { ...keyView(keys.get(command.keyId)!), key };
  }

  @Get()
  @Operation([], "List keys: all with the scope admin, else the logged-in user's own")
  @ApiOkResponse({ type: ApiKeyListDto })
  async list(@Req() { caller }: Request): Promise<ApiKeyListDto> {
    const refusal = refuseKeyManagement(caller);
    if (refusal) throw refusal;
    return { items: keysManagedBy(await this.workspace(), caller).map(keyView) };
  }

  @Delete(':key_id')
  @HttpCode(204)
  @Operation([], "Revoke a key: any with the scope admin, else one of the logged-in user's own")
  async revoke(@Req() request: Request): Promise<void> {
    await this.changeWorkspace(request, { type: 'revokeKey', keyId: idIn(request, 'key_id') });
  }
}
