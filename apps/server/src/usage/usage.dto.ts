import { ApiProperty } from '@nestjs/swagger';
import { USAGE_GROUPINGS, USAGE_SCOPES } from '@turnlog/domain';
import type * as Wire from '@turnlog/sdk';
import { Money, TextOrNull, Whole } from '../http/answers.js';
import { Id, OneOf, Text } from '../http/fields.js';

export class UsageQueryDto implements Wire.UsageQuery {
  @OneOf(USAGE_SCOPES) scope!: Wire.UsageQuery['scope'];
  @Text(64, { description: 'A date, meaning 00:00 UTC, or a time with an offset.' }) since!: string;
  @Text(64, { optional: true, description: 'Not included. Now unless set.' }) until?: string;
  @OneOf(USAGE_GROUPINGS, { optional: true }) group_by?: Wire.UsageQuery['group_by'];
  @Id({ optional: true, description: 'For `scope=agent`.' }) agent_id?: string;
}

class UsageSumDto implements Wire.UsageSum {
  @Whole() session_count!: number;
  @Money() cost_usd!: string;
  @ApiProperty() cost_complete!: boolean;
  @Whole() token_count!: number;
  @Whole() run_seconds!: number;
}

class UsageGroupDto extends UsageSumDto implements Wire.UsageGroup {
  @TextOrNull() id!: string | null;
  @TextOrNull() name!: string | null;
}

export class UsageSummaryDto extends UsageSumDto implements Wire.UsageSummary {
  @ApiProperty({ type: [UsageGroupDto], required: false }) groups?: UsageGroupDto[];
}
