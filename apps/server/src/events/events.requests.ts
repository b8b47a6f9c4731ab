import { getSchemaPath } from '@nestjs/swagger';
import { ACTOR_KINDS, CONTENT_TYPE_PATTERN } from '@turnlog/domain';
import type * as Wire from '@turnlog/sdk';
import { AnyObject, Count, Flag, Name, Nested, OneOf, Patterned, Wait } from '../http/fields.js';

export const DEFAULT_PAGE_LIMIT = 200;
const MAX_PAGE_LIMIT = 10_000;
export const MAX_BATCH_EVENTS = 1000;

export class ActorDto implements Wire.Actor {
  @OneOf(ACTOR_KINDS) kind!: Wire.Actor['kind'];
  @Name(200) id!: string;
}

export class NewEventDto {
  @Patterned(CONTENT_TYPE_PATTERN, { description: "Any type without one of the engine's prefixes." })
  type!: string;
  @Nested(ActorDto, { optional: true, description: 'The caller unless set.' }) actor?: ActorDto;
  @AnyObject({ description: 'At most 512 KiB and 128 levels deep. It comes back as it was sent.' })
  payload!: object;
}

export const BATCH_SCHEMA = {
  type: 'array',
  items: { $ref: getSchemaPath(NewEventDto) },
  minItems: 1,
  maxItems: MAX_BATCH_EVENTS,
};

export class AppendOptionsDto {
  @Count({ min: 1, description: "Appends only if this is the session's `nextSeq`." })
  expectedNextSeq?: number;
}

export class ReadEventsDto {
  @Count({ min: 0, description: 'The last seq that the reader has. 0 unless set.' }) afterSeq?: number;
  @Count({ min: 0, description: 'With NDJSON, the last seq wanted.' }) throughSeq?: number;
  @Count({
    min: 1,
    cap: MAX_PAGE_LIMIT,
    description: `${DEFAULT_PAGE_LIMIT} unless set, ${MAX_PAGE_LIMIT} at most.`,
  })
  limit?: number;
  @Flag('The last `limit` events, oldest first.') latest?: boolean;
  @Wait('the page is empty')
  wait?: number;
}

export class ResumeHeaderDto {
  @Count({ min: 0 }) 'Last-Event-ID'?: number;
}
