import { ApiProperty } from '@nestjs/swagger';
import {
  ADMISSION_STATES,
  ATTENTION_CODES,
  ENDED_TURN_STATUSES,
  SESSION_KINDS,
  SESSION_STATUSES,
} from '@turnlog/domain';
import type * as Wire from '@turnlog/sdk';
import { Choice, Money, TextOrNull, Time, Whole } from '../http/answers.js';

class AttentionDto implements Wire.Attention {
  @Choice(ATTENTION_CODES) code!: string;
  @TextOrNull() reason!: string | null;
  @ApiProperty({ required: false }) turn_id?: string;
  @ApiProperty({ required: false, enum: ['blocked', 'base_blocked'] })
  reason_code?: Wire.Attention['reason_code'];
  @ApiProperty({ required: false }) profile_id?: string;
}

export class SessionDto implements Wire.Session {
  @ApiProperty() id!: string;
  @ApiProperty() project_id!: string;
  @TextOrNull() title!: string | null;
  @Choice(SESSION_KINDS) kind!: Wire.SessionKind;
  @Choice(SESSION_STATUSES) status!: Wire.SessionStatus;
  @Choice(ADMISSION_STATES) admission_state!: Wire.AdmissionState;
  @TextOrNull() current_turn_id!: string | null;
  @Whole() revision!: number;
  @ApiProperty({ type: AttentionDto, nullable: true }) attention!: AttentionDto | null;
  @Whole() next_seq!: number;
  @Whole() queued_turn_count!: number;
  @Whole() pending_request_count!: number;
  @Whole(true) checkpoint_revision!: number | null;
  @ApiProperty() profile_id!: string;
  @TextOrNull() agent_id!: string | null;
  @TextOrNull() repository_id!: string | null;
  @ApiProperty() created_by!: string;
  @Time() created_at!: string;
  @Time() updated_at!: string;
  @Time(true) closed_at!: string | null;
  @TextOrNull() termination_reason!: string | null;
  @TextOrNull() trace_parent!: string | null;
}

export class SessionPageDto implements Wire.Page<SessionDto> {
  @ApiProperty({ type: [SessionDto] }) items!: SessionDto[];
  @TextOrNull() next_cursor!: string | null;
}

export class MessageAcceptedDto implements Wire.MessageAccepted {
  @ApiProperty() turn_id!: string;
  @ApiProperty() receipt_id!: string;
  @Choice(['accepted']) receipt_status!: 'accepted';
}

export class SessionCreatedDto extends MessageAcceptedDto implements Wire.SessionCreated {
  @ApiProperty() session_id!: string;
  @Choice(SESSION_STATUSES) status!: Wire.SessionStatus;
}

class TurnUsageDto implements Wire.TurnUsage {
  @Whole() input_tokens!: number;
  @Whole() output_tokens!: number;
  @Whole() cached_tokens!: number;
  @Money(true) cost_usd!: string | null;
}

export class TurnDto implements Wire.Turn {
  @ApiProperty() turn_id!: string;
  @ApiProperty() session_id!: string;
  @Choice(['queued', 'running', 'needs_input', ...ENDED_TURN_STATUSES]) status!: Wire.TurnStatus;
  @ApiProperty() message!: string;
  @TextOrNull() terminal_reason!: string | null;
  @ApiProperty({ type: TurnUsageDto, nullable: true }) usage!: TurnUsageDto | null;
  @Time() created_at!: string;
  @Time(true) started_at!: string | null;
  @Time(true) ended_at!: string | null;
}

export class TurnPageDto implements Wire.Page<TurnDto> {
  @ApiProperty({ type: [TurnDto] }) items!: TurnDto[];
  @TextOrNull() next_cursor!: string | null;
}

class SessionCostDto implements Wire.SessionCost {
  @Money() amount_usd!: string;
  @Choice(['estimated']) kind!: 'estimated';
  @ApiProperty() complete!: boolean;
  @Whole() reported_turn_count!: number;
  @Whole() unreported_turn_count!: number;
  @Whole() open_turn_count!: number;
}

export class SessionUsageDto implements Wire.SessionUsage {
  @ApiProperty() cost!: SessionCostDto;
  @Whole() token_count!: number;
  @Money(true) cost_limit_usd!: string | null;
  @Whole(true) token_limit!: number | null;
  @ApiProperty() budget_exceeded!: boolean;
}

class ReceiptErrorDto {
  @ApiProperty() code!: string;
  @ApiProperty() message!: string;
}

export class ReceiptDto implements Wire.Receipt {
  @ApiProperty() receipt_id!: string;
  @ApiProperty() operation!: string;
  @Choice(['accepted', 'succeeded', 'failed']) status!: Wire.ReceiptStatus;
  @ApiProperty({ type: Object, nullable: true }) result!: Record<string, unknown> | null;
  @ApiProperty({ type: ReceiptErrorDto, nullable: true }) error!: ReceiptErrorDto | null;
}
