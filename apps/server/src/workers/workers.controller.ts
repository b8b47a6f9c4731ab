import { Controller, Get } from '@nestjs/common';
import { ApiOkResponse, ApiProperty, ApiTags } from '@nestjs/swagger';
import { ListWorkersQuery } from '@turnlog/engine';
import type * as Wire from '@turnlog/sdk';
import { Time, Whole } from '../http/answers.js';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';

class WorkerDto implements Wire.WorkerStatus {
  @ApiProperty() worker_id!: string;
  @ApiProperty() by!: string;
  @ApiProperty({ type: [String] }) profiles!: string[];
  @Time(true) last_claim_at!: string | null;
  @Whole() session_count!: number;
  @Whole() running_turn_count!: number;
}

class WaitingSessionsDto {
  @ApiProperty() profile_id!: string;
  @Whole() session_count!: number;
}

class WorkersDto implements Wire.WorkersStatus {
  @ApiProperty({ type: [WorkerDto] }) items!: WorkerDto[];
  @ApiProperty({ type: [WaitingSessionsDto] }) waiting!: WaitingSessionsDto[];
}

@ApiTags('Workers')
@Controller('v1/workers')
export class WorkersController extends BusController {
  @Get()
  @Operation('admin', 'List the workers, and count the sessions that wait for one')
  @ApiOkResponse({ type: WorkersDto })
  list(): Promise<WorkersDto> {
    return this.queries.execute(new ListWorkersQuery());
  }
}
