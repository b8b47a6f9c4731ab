import { ADMISSION_STATES, ATTENTION_CODES, SESSION_KINDS, SESSION_STATUSES } from '@turnlog/domain';
import type * as Wire from '@turnlog/sdk';
import { Count, Flag, Id, Message, OneOf, SessionCursor, Text, Title } from '../http/fields.js';

export const DEFAULT_LIST_LIMIT = 50;
export const MAX_LIST_LIMIT = 1000;
/** Past any turn, and with a page added still within the 32 bits that the read models compare it with. */
const MAX_TURN_CURSOR = 2 ** 30;

const ListLimit = (): PropertyDecorator =>
  Count({
    min: 1,
    cap: MAX_LIST_LIMIT,
    description: `${DEFAULT_LIST_LIMIT} unless set, ${MAX_LIST_LIMIT} at most.`,
  });

export class SendMessageDto {
  @Message() message!: string;
}

export class CreateSessionDto extends SendMessageDto implements Wire.CreateSession {
  @Title({ optional: true }) title?: string;
  @Id({ optional: true, description: '`default` unless set.' }) project_id?: string;
  @OneOf(SESSION_KINDS, { optional: true, description: '`criativa` unless set.' }) kind?: Wire.SessionKind;
  @Id({ optional: true, description: 'The default profile unless set.' }) profile_id?: string;
  @Id({ optional: true }) agent_release_id?: string;
  @Id({ optional: true }) repository_id?: string;
}

export class RenameSessionDto {
  @Title() title!: string;
}

export class ListSessionsDto implements Wire.SessionFilter {
  @OneOf(SESSION_STATUSES, { optional: true }) status?: Wire.SessionStatus;
  @OneOf(ADMISSION_STATES, { optional: true }) admission_state?: Wire.AdmissionState;
  @OneOf(ATTENTION_CODES, { optional: true }) attention?: string;
  @Id({ optional: true }) project_id?: string;
  @Id({ optional: true }) agent_id?: string;
  @Id({ optional: true }) profile_id?: string;
  @Flag('Whether it is open, and has a pending request or an `attention`.') needs_person?: boolean;
  @Flag("Whether it is its project's technical session.") technical?: boolean;
  @Text(200, { optional: true, description: 'Text in the title, in any letter case.' }) q?: string;
  @ListLimit() limit?: number;
  @SessionCursor() cursor?: string;
}

export class GetSessionDto {
  @Count({ min: 1, description: 'The session as it stood after this event.' }) atSeq?: number;
}

export class ListTurnsDto {
  @ListLimit() limit?: number;
  @Count({ min: 0, cap: MAX_TURN_CURSOR, description: 'Where the page before ended.' }) cursor?: number;
}
