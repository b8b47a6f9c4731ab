import { ApiProperty } from '@nestjs/swagger';
import { GENERATION_ROLES } from '@turnlog/projections';
import type * as Wire from '@turnlog/sdk';
import { Choice, Time, Whole } from '../http/answers.js';

class ProjectorErrorDto {
  @ApiProperty() message!: string;
  @Time() at!: string;
  @ApiProperty() is_resolved!: boolean;
}

class GenerationDto implements Wire.Generation {
  @ApiProperty() name!: string;
  @Choice(GENERATION_ROLES) role!: Wire.Generation['role'];
  @ApiProperty() position!: string;
  @ApiProperty({ description: 'The age of the oldest event that it lacks.' }) lag_seconds!: number;
  @ApiProperty({ minimum: 0, maximum: 1 }) progress!: number;
  @Whole(true) event_count!: number | null;
  @Whole(true) events_per_second!: number | null;
  @Whole(true) seconds_left!: number | null;
  @ApiProperty({ type: ProjectorErrorDto, nullable: true }) last_error!: ProjectorErrorDto | null;
}

export class ProjectionsDto implements Wire.ProjectionStatus {
  @ApiProperty() log_end!: string;
  @ApiProperty({ type: [GenerationDto] }) generations!: GenerationDto[];
}
