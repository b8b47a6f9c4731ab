/** The kinds of field that answers carry, for the OpenAPI document. */
import { ApiProperty } from '@nestjs/swagger';

export const Whole = (nullable = false): PropertyDecorator => ApiProperty({ type: 'integer', nullable });
export const TextOrNull = (): PropertyDecorator => ApiProperty({ type: String, nullable: true });
export const Time = (nullable = false): PropertyDecorator =>
  ApiProperty({ type: String, format: 'date-time', nullable });
export const Choice = (values: readonly string[]): PropertyDecorator =>
  ApiProperty({ type: String, enum: [...values] });
export const Money = (nullable = false): PropertyDecorator =>
  ApiProperty({ type: String, pattern: '^\\d+(\\.\\d+)?$', example: '0.000063', nullable });
