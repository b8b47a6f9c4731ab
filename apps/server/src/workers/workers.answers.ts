import { ApiProperty } from '@nestjs/swagger';
import { ORDER_ACTIONS, REQUEST_KINDS, RESOLUTION_CAUSES, SESSION_KINDS } from '@turnlog/domain';
import type * as Wire from '@turnlog/sdk';
import { QuestionAnswerDto } from '../controls/requests.dto.js';
import { Choice, TextOrNull, Whole } from '../http/answers.js';
import { LeaseRefDto } from './workers.requests.js';

class CheckpointDto implements Wire.Checkpoint {
  @Whole() revision!: number;
  @Whole() seq!: number;
  @TextOrNull() state!: string | null;
  @TextOrNull() manifest!: string | null;
}

class LeasedRepositoryDto {
  @ApiProperty() url!: string;
  @TextOrNull() ref!: string | null;
}

class LeaseDto extends LeaseRefDto implements Wire.Lease {
  @ApiProperty() profile_id!: string;
  @Choice(SESSION_KINDS) kind!: Wire.SessionKind;
  @ApiProperty() technical!: boolean;
  @TextOrNull() model!: string | null;
  @ApiProperty({ type: LeasedRepositoryDto, nullable: true }) repository!: LeasedRepositoryDto | null;
  @TextOrNull() trace_parent?: string | null;
  @Whole() lease_seconds!: number;
  @ApiProperty({ type: CheckpointDto, nullable: true }) checkpoint!: CheckpointDto | null;
}

export class ClaimedDto implements Wire.Claimed {
  @ApiProperty({ type: [LeaseDto] }) items!: LeaseDto[];
  @Whole() waiting!: number;
}

export class HeartbeatAnswerDto implements Wire.HeartbeatAnswer {
  @ApiProperty({ type: [LeaseRefDto] }) lost!: LeaseRefDto[];
}

export class OrderDto implements Wire.Order {
  @Choice(ORDER_ACTIONS) action!: Wire.Order['action'];
  @TextOrNull() turn_id!: string | null;
  @ApiProperty() tag!: string;
}

export class TurnStartDto implements Wire.TurnStart {
  @TextOrNull() message!: string | null;
}

export class RequestOpenedDto implements Wire.RequestOpened {
  @ApiProperty() request_id!: string;
}

class ResolutionDto implements Wire.Resolution {
  @ApiProperty() request_id!: string;
  @Choice(REQUEST_KINDS) kind!: Wire.Resolution['kind'];
  @Choice(['allow', 'deny', 'answer']) action!: Wire.Resolution['action'];
  @Choice(RESOLUTION_CAUSES) cause!: Wire.Resolution['cause'];
  @TextOrNull() reason!: string | null;
  @ApiProperty({ type: [QuestionAnswerDto], nullable: true }) answers!: Wire.Resolution['answers'];
}

export class RequestStateDto implements Wire.RequestState {
  @ApiProperty({ type: ResolutionDto, nullable: true }) resolution!: ResolutionDto | null;
}
