import { ApiProperty } from '@nestjs/swagger';
import type * as Wire from '@turnlog/sdk';
import { Money, TextOrNull, Whole } from '../http/answers.js';
import { Dollars, Id, Integer, ListOf, Name, Patterned } from '../http/fields.js';

export const YEAR_SECONDS = 366 * 86_400;
/** A price for a million tokens with six decimals is a whole number of picodollars for one. */
const PRICE_DECIMALS = 6;

export class ProfileSettingsDto implements Partial<Wire.ProfileSettings> {
  @Id({ optional: true, description: 'What is not set here comes from this profile.' }) base_id?: string;
  @Name(200, { optional: true, description: 'Passed to workers with their lease.' }) model?: string;
  @ListOf(String, 0, 100, { optional: true, description: 'Permissions for these tools are granted at once.' })
  auto_allow_tools?: string[];
  @Integer(1, YEAR_SECONDS, { optional: true, description: '1800 by default.' })
  request_timeout_seconds?: number;
  @Integer(1, YEAR_SECONDS, { optional: true, description: 'Closes an idle session. Off by default.' })
  idle_timeout_seconds?: number;
}

export class ProfileDto implements Wire.Profile {
  @ApiProperty() id!: string;
  @TextOrNull() base_id!: string | null;
  @TextOrNull() model!: string | null;
  @ApiProperty({ type: [String], nullable: true }) auto_allow_tools!: readonly string[] | null;
  @Whole(true) request_timeout_seconds!: number | null;
  @Whole(true) idle_timeout_seconds!: number | null;
  @ApiProperty() blocked!: boolean;
  @ApiProperty() default!: boolean;
}

export class ProfileListDto implements Wire.List<ProfileDto> {
  @ApiProperty({ type: [ProfileDto] }) items!: ProfileDto[];
}

export class RepositorySettingsDto implements Wire.RepositorySettings {
  @Name(2000, { description: 'Where to clone from. It must hold no password or token.' }) url!: string;
  @Patterned(/^\w[\w./+@-]{0,199}$/, { optional: true, description: 'A branch, tag or commit.' })
  ref?: string;
}

export class RepositoryDto implements Wire.Repository {
  @ApiProperty() id!: string;
  @ApiProperty() url!: string;
  @TextOrNull() ref!: string | null;
}

export class RepositoryListDto implements Wire.List<RepositoryDto> {
  @ApiProperty({ type: [RepositoryDto] }) items!: RepositoryDto[];
}

export class NewAgentDto {
  @Name(200) name!: string;
}

export class NewReleaseDto implements Wire.NewRelease {
  @Name(200, { optional: true }) version?: string;
  @Id({ optional: true, description: 'The profile of its sessions.' }) profile_id?: string;
  @Id({ optional: true, description: 'The repository of its sessions.' }) repository_id?: string;
}

export class ReleaseOfAgentDto implements Wire.AgentRelease {
  @ApiProperty() id!: string;
  @ApiProperty() agent_id!: string;
  @TextOrNull() version!: string | null;
  @TextOrNull() profile_id!: string | null;
  @TextOrNull() repository_id!: string | null;
}

export class AgentDto implements Wire.Agent {
  @ApiProperty() id!: string;
  @ApiProperty() name!: string;
  @ApiProperty({ type: [String] }) admin_ids!: string[];
  @ApiProperty({ type: [ReleaseOfAgentDto] }) releases!: ReleaseOfAgentDto[];
}

export class AgentListDto implements Wire.List<AgentDto> {
  @ApiProperty({ type: [AgentDto] }) items!: AgentDto[];
}

export class NewPriceDto implements Wire.NewPrice {
  @Dollars(PRICE_DECIMALS) input_usd_per_million!: string;
  @Dollars(PRICE_DECIMALS) output_usd_per_million!: string;
  @Dollars(PRICE_DECIMALS, { optional: true, description: 'As input unless set.' })
  cached_usd_per_million?: string;
}

export class PriceDto implements Wire.Price {
  @ApiProperty() model!: string;
  @Money() input_usd_per_million!: string;
  @Money() output_usd_per_million!: string;
  @Money() cached_usd_per_million!: string;
}

export class PriceListDto implements Wire.List<PriceDto> {
  @ApiProperty({ type: [PriceDto] }) items!: PriceDto[];
}
