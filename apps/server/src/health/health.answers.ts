import { ApiProperty } from '@nestjs/swagger';
import type { ProjectorHealth } from '@turnlog/projections';
import { Choice, Whole } from '../http/answers.js';

export class LivenessDto {
  @Choice(['ok']) status!: 'ok';
}

class ProjectorHealthDto implements ProjectorHealth {
  @Choice(['current', 'catching_up', 'failing']) status!: ProjectorHealth['status'];
  @Whole() failures!: number;
}

export class ReadinessDto {
  @Choice(['ok', 'unavailable']) status!: 'ok' | 'unavailable';
  @Choice(['up', 'down']) log!: 'up' | 'down';
  @Choice(['up', 'down']) database!: 'up' | 'down';
  @ApiProperty() projections!: ProjectorHealthDto;
}
