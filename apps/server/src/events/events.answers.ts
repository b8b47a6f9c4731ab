import { ApiProperty } from '@nestjs/swagger';
import type * as Wire from '@turnlog/sdk';
import { TextOrNull, Time, Whole } from '../http/answers.js';
import { ActorDto } from './events.requests.js';

class IdempotencyStampDto {
  @ApiProperty({ description: 'A digest of the caller, the route and the key.' }) key!: string;
  @ApiProperty({ description: 'A digest of the request.' }) request!: string;
  @Whole() firstSeq!: number;
}

export class EventDto implements Wire.SessionEvent {
  @ApiProperty() id!: string;
  @ApiProperty() sessionId!: string;
  @Whole() seq!: number;
  @ApiProperty() type!: string;
  @Whole() v!: number;
  @ApiProperty() actor!: ActorDto;
  @ApiProperty() by!: string;
  @TextOrNull() turnId!: string | null;
  @Time() createdAt!: string;
  @ApiProperty({
    type: 'integer',
    required: false,
    description: "On the last event of a worker's numbered write.",
  })
  batch?: number;
  @ApiProperty({ required: false, description: 'On the last event of a request with an `Idempotency-Key`.' })
  idempotency?: IdempotencyStampDto;
  @ApiProperty() hash!: string;
  @ApiProperty({ type: Object }) payload!: Record<string, unknown>;
}

export class EventPageDto implements Wire.EventPage {
  @ApiProperty({ type: [EventDto] }) items!: EventDto[];
  @Whole(true) nextCursor!: number | null;
}

export class BatchAppendedDto {
  @Whole() firstSeq!: number;
  @Whole() lastSeq!: number;
}
