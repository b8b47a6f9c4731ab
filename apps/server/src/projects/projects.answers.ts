import { ApiProperty } from '@nestjs/swagger';
import { LIFECYCLE_STATUSES, SESSION_KINDS } from '@turnlog/domain';
import type * as Wire from '@turnlog/sdk';
import { Choice, TextOrNull, Time, Whole } from '../http/answers.js';

export class ProjectDto implements Wire.Project {
  @ApiProperty() id!: string;
  @ApiProperty() name!: string;
}

export class MemberDto implements Wire.Member {
  @ApiProperty() id!: string;
  @Choice(['user', 'key']) kind!: Wire.Member['kind'];
  @ApiProperty() name!: string;
}

export class RepositoryBootstrapDto {
  @ApiProperty() sessionId!: string;
}

export class ProjectSessionDto implements Wire.ProjectSession {
  @ApiProperty() id!: string;
  @ApiProperty() projectId!: string;
  @ApiProperty() createdBy!: string;
  @Choice(LIFECYCLE_STATUSES) status!: Wire.LifecycleStatus;
  @Choice(SESSION_KINDS) kind!: Wire.SessionKind;
  @TextOrNull() name!: string | null;
  @Whole() nextSeq!: number;
  @Time() createdAt!: string;
  @Time() updatedAt!: string;
  @Time(true) closedAt!: string | null;
  @TextOrNull() terminationReason!: string | null;
  @TextOrNull() traceParent!: string | null;
  @ApiProperty() technical!: boolean;
}
