import { ApiProperty } from '@nestjs/swagger';
import type * as Wire from '@turnlog/sdk';
import { YEAR_SECONDS } from '../catalog/catalog.dto.js';
import { Money, Time, Whole } from '../http/answers.js';
import { Dollars, Integer, OneOf } from '../http/fields.js';

const ANY_SIZE = Number.MAX_SAFE_INTEGER;
/** Cancelling a full queue must fit in one append, beside the ending of a turn. */
const MAX_QUEUE_LIMIT = 500;
const LIFTABLE = { optional: true, nullable: true, description: 'Null lifts it.' };

export class BudgetDto implements Wire.Budget {
  @Dollars(12, LIFTABLE) cost_limit_usd?: string | null;
  @Integer(0, ANY_SIZE, LIFTABLE) token_limit?: number | null;
}

export class LimitsQueryDto {
  @OneOf(['installation', 'me'], { optional: true, description: '`me` gives only what a new session takes.' })
  scope?: 'installation' | 'me';
}

export class SetLimitsDto implements Partial<Wire.Limits> {
  @Integer(1, MAX_QUEUE_LIMIT, { optional: true, nullable: false }) queued_input_limit_per_session?: number;
  @Integer(1, YEAR_SECONDS, { optional: true, nullable: false }) max_turn_seconds?: number;
  @Dollars(12, LIFTABLE) session_cost_limit_usd?: string | null;
  @Integer(0, ANY_SIZE, LIFTABLE) session_token_limit?: number | null;
  @Integer(1, ANY_SIZE, { optional: true, nullable: false }) transcript_limit_bytes?: number;
  @Integer(0, ANY_SIZE, LIFTABLE) storage_limit_bytes?: number | null;
}

class LimitValuesDto implements Wire.SessionLimits, Partial<Wire.Limits> {
  @Whole() queued_input_limit_per_session!: number;
  @Whole() max_turn_seconds!: number;
  @Money(true) session_cost_limit_usd!: string | null;
  @Whole(true) session_token_limit!: number | null;
  @ApiProperty({ type: 'integer', required: false }) transcript_limit_bytes?: number;
  @ApiProperty({ type: 'integer', required: false, nullable: true }) storage_limit_bytes?: number | null;
}

class StorageUsageDto {
  @Whole() used_bytes!: number;
}

class OutputsUsageDto extends StorageUsageDto {
  @Time(true) updated_at!: string | null;
  @ApiProperty() complete!: boolean;
}

class InstallationUsageDto implements Wire.InstallationUsage {
  @ApiProperty() storage!: StorageUsageDto;
  @ApiProperty() outputs!: OutputsUsageDto;
}

export class LimitsDto {
  @ApiProperty() limits!: LimitValuesDto;
  @ApiProperty({ required: false }) usage?: InstallationUsageDto;
}
