import { LIFECYCLE_STATUSES, SESSION_KINDS } from '@turnlog/domain';
import type * as Wire from '@turnlog/sdk';
import { Count, Id, Name, OneOf, SessionCursor, Text, Title } from '../http/fields.js';
import { MAX_LIST_LIMIT } from '../sessions/sessions.requests.js';

export class CreateProjectDto {
  @Name(200) name!: string;
}

export class BootstrapRepositoryDto {
  @Id() repositoryId!: string;
  @Id({ optional: true, description: 'Whose workers clone it. The default profile unless set.' })
  profileId?: string;
}

export class OpenSessionDto {
  @OneOf(SESSION_KINDS, { description: 'A `consultiva` session only converses. It cannot change later.' })
  kind!: Wire.SessionKind;
  @Title({ optional: true }) name?: string;
}

export class NameSessionDto {
  @Title() name!: string;
}

export class TransitionDto {
  @OneOf(LIFECYCLE_STATUSES) status!: Wire.LifecycleStatus;
  @Text(1000, {
    optional: true,
    description: 'With `closed_abnormally`, it becomes the `terminationReason`.',
  })
  reason?: string;
}

export class ListProjectSessionsDto {
  @Count({ min: 1, cap: MAX_LIST_LIMIT, description: 'Gives one page, with a `Link` header to the next.' })
  limit?: number;
  @SessionCursor() cursor?: string;
}
