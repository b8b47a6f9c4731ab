import { applyDecorators, HttpCode, type Type } from '@nestjs/common';
import { ApiAcceptedResponse, ApiProperty } from '@nestjs/swagger';
import { receiptId } from '@turnlog/domain';
import type { Outcome } from '@turnlog/engine';
import type * as Wire from '@turnlog/sdk';
import { Choice } from '../http/answers.js';
import { Idempotent } from '../http/request.js';

export class AcceptedDto implements Wire.Accepted {
  @ApiProperty() receipt_id!: string;
  @Choice(['accepted']) receipt_status!: 'accepted';
}

export class InterruptAcceptedDto extends AcceptedDto implements Wire.InterruptAccepted {
  @ApiProperty({ description: 'The turn had already ended.' }) no_op!: boolean;
}

/** A route that answers 202 with a receipt. */
export function WithReceipt(type: Type<AcceptedDto> = AcceptedDto): MethodDecorator {
  return applyDecorators(HttpCode(202), Idempotent(), ApiAcceptedResponse({ type }));
}

/** A request's receipt is its first event. */
export function accepted({ events: [issued] }: Outcome): AcceptedDto {
  return { receipt_id: receiptId(issued!.sessionId, issued!.seq), receipt_status: 'accepted' };
}
