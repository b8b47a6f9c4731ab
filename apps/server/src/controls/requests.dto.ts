import { ApiProperty } from '@nestjs/swagger';
import { REQUEST_KINDS } from '@turnlog/domain';
import type * as Wire from '@turnlog/sdk';
import { Choice, TextOrNull, Time } from '../http/answers.js';
import { ListOf, Name, Numbered, OneOf, Patterned, PRINTABLE_ID, Text, YesOrNo } from '../http/fields.js';
import { MAX_REASON_LENGTH } from './controls.requests.js';

export const MAX_QUESTIONS = 10;
const MAX_OPTIONS = 20;

class QuestionOptionDto implements Wire.QuestionOption {
  @Patterned(PRINTABLE_ID) option_id!: string;
  @Name(1000) label!: string;
}

export class QuestionDto implements Wire.Question {
  @Patterned(PRINTABLE_ID) question_id!: string;
  @Name(10_000) prompt!: string;
  @ListOf(QuestionOptionDto, 0, MAX_OPTIONS) options!: QuestionOptionDto[];
  @YesOrNo() multi_select!: boolean;
}

export class QuestionAnswerDto implements Partial<Wire.QuestionAnswer> {
  @Patterned(PRINTABLE_ID) question_id!: string;
  @ListOf(String, 0, MAX_OPTIONS, { optional: true }) selected_option_ids?: string[];
  @Text(10_000, { optional: true }) free_text?: string;
}

export class AnswerDto {
  @Numbered() request_id!: string;
  @OneOf(REQUEST_KINDS) kind!: Wire.Answer['kind'];
  @OneOf(['allow', 'deny'], { optional: true, description: 'For a permission.' })
  action?: Wire.PermissionAnswer['action'];
  @Text(MAX_REASON_LENGTH, { optional: true, description: 'For a permission.' }) reason?: string;
  @ListOf(QuestionAnswerDto, 1, MAX_QUESTIONS, {
    optional: true,
    description: 'For a question: one for each.',
  })
  answers?: QuestionAnswerDto[];
}

class PendingRequestDto implements Pick<Wire.PendingRequest, keyof Wire.PendingRequest> {
  @ApiProperty() request_id!: string;
  @ApiProperty() turn_id!: string;
  @Choice(REQUEST_KINDS) kind!: Wire.PendingRequest['kind'];
  @Time() expires_at!: string;
  @TextOrNull() tool_use_id!: string | null;
  @ApiProperty({ required: false, description: 'Of a permission.' }) tool?: string;
  @ApiProperty({ required: false, description: 'Of a permission.', type: Object }) input?: object;
  @ApiProperty({ required: false, description: 'Of a question.', type: [QuestionDto] })
  questions?: QuestionDto[];
}

export class PendingRequestsDto {
  @ApiProperty({ type: [PendingRequestDto] }) items!: PendingRequestDto[];
}
