import { ApiProperty } from '@nestjs/swagger';
import { type Key, ROLES, SCOPES, type User } from '@turnlog/domain';
import type * as Wire from '@turnlog/sdk';
import { Choice, TextOrNull, Time } from '../http/answers.js';
import { Email, ListOf, Name, NewPassword, OneOf, SomeOf, Text } from '../http/fields.js';

const KEY_KINDS = ['personal', 'service'];

export class CredentialsDto implements Wire.Credentials {
  @Name(320) email!: string;
  @Text(1024) password!: string;
}

export class LoginDto implements Wire.Login {
  @ApiProperty() token!: string;
  @Time() expires_at!: string;
}

export class PasswordChangeDto implements Wire.PasswordChange {
  @Text(1024) current_password!: string;
  @NewPassword() new_password!: string;
}

export class NewUserDto implements Wire.NewUser {
  @Email() email!: string;
  @Name(200) name!: string;
  @OneOf(ROLES) role!: Wire.Role;
  @NewPassword() password!: string;
}

export class UserDto implements Wire.User {
  @ApiProperty() id!: string;
  @ApiProperty() email!: string;
  @ApiProperty() name!: string;
  @Choice(ROLES) role!: Wire.Role;
  @Time() created_at!: string;
}

export class UserListDto implements Wire.List<UserDto> {
  @ApiProperty({ type: [UserDto] }) items!: UserDto[];
}

export function userView({ user_id: id, email, name, role, created_at }: User): UserDto {
  return { id, email, name, role, created_at };
}

export class IdentityDto implements Wire.Identity {
  @ApiProperty() id!: string;
  @Choice(['login', ...KEY_KINDS]) kind!: Wire.Identity['kind'];
  @ApiProperty({ enum: [...SCOPES], isArray: true }) scopes!: readonly Wire.Scope[];
  @ApiProperty({ type: UserDto, nullable: true }) user!: UserDto | null;
}

export class NewApiKeyDto implements Wire.NewApiKey {
  @Name(200) name!: string;
  @SomeOf(SCOPES) scopes!: Wire.Scope[];
  @OneOf(KEY_KINDS, {
    optional: true,
    description: 'A personal key acts as its user. It is the default, except for a service key.',
  })
  kind?: Wire.ApiKey['kind'];
  @ListOf(String, 1, 100, { optional: true, description: 'Limits the scope `worker` to these profiles.' })
  profile_ids?: string[];
}

export class ApiKeyDto implements Wire.ApiKey {
  @ApiProperty() id!: string;
  @ApiProperty() name!: string;
  @Choice(KEY_KINDS) kind!: Wire.ApiKey['kind'];
  @ApiProperty({ enum: [...SCOPES], isArray: true }) scopes!: readonly Wire.Scope[];
  @TextOrNull() user_id!: string | null;
  @ApiProperty({ type: [String], nullable: true }) profile_ids!: readonly string[] | null;
  @Time() created_at!: string;
}

export class IssuedApiKeyDto extends ApiKeyDto implements Wire.IssuedApiKey {
  @ApiProperty({ description: 'Shown this once.' }) key!: string;
}

export class ApiKeyListDto implements Wire.List<ApiKeyDto> {
  @ApiProperty({ type: [ApiKeyDto] }) items!: ApiKeyDto[];
}

export function keyView({ key_id: id, name, scopes, user_id, profile_ids, created_at }: Key): ApiKeyDto {
  return {
    id,
    name,
    kind: user_id === null ? 'service' : 'personal',
    scopes,
    user_id,
    profile_ids,
    created_at,
  };
}
