import { RECOVERY_DECISIONS } from '@turnlog/domain';
import type * as Wire from '@turnlog/sdk';
import { Id, Integer, Name, Numbered, OneOf, Text } from '../http/fields.js';

export const MAX_REASON_LENGTH = 1000;

const ExpectedRevision = (): PropertyDecorator =>
  Integer(0, Number.MAX_SAFE_INTEGER, { description: "The session's `revision`. Any other is 409." });

export class ControlDto implements Wire.ControlRequest {
  @ExpectedRevision() expected_revision!: number;
  @Text(MAX_REASON_LENGTH, { optional: true }) reason?: string;
}

export class ProfileChangeDto implements Wire.ProfileChange {
  @Id() profile_id!: string;
  @ExpectedRevision() expected_revision!: number;
}

export class InterruptDto implements Wire.InterruptRequest {
  @Numbered() target_turn_id!: string;
}

export class RecoveryDecisionDto implements Wire.RecoveryDecision {
  @OneOf(RECOVERY_DECISIONS) decision!: Wire.RecoveryDecisionKind;
  @ExpectedRevision() expected_revision!: number;
  @Name(MAX_REASON_LENGTH) reason!: string;
  @Numbered({ optional: true, description: 'Needed by `abandon` and `confirm_completed`.' })
  target_turn_id?: string;
  @Name(2000, { optional: true, description: 'Needed by `confirm_completed`.' }) evidence_ref?: string;
}
