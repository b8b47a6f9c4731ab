import { IS_HASH } from '@turnlog/blobs';
import { REQUEST_KINDS, START_FAILURE_CODES } from '@turnlog/domain';
import type * as Wire from '@turnlog/sdk';
import { MAX_PACKED_BLOBS } from '@turnlog/sdk';
import { MAX_REASON_LENGTH } from '../controls/controls.requests.js';
import { MAX_QUESTIONS, QuestionDto } from '../controls/requests.dto.js';
import {
  AnyObject,
  Count,
  Dollars,
  Id,
  Integer,
  ListOf,
  Name,
  Nested,
  OneOf,
  Opaque,
  Patterned,
  Text,
  Wait,
} from '../http/fields.js';

const MAX_LEASES = 1000;
const MAX_TOKENS = 1_000_000_000;

export class ClaimDto implements Partial<Wire.ClaimRequest> {
  @Name(200, { description: 'Shown in `lease.acquired`.' }) worker_id!: string;
  @ListOf(String, 1, 100) profiles!: string[];
  @Integer(0, MAX_LEASES, {
    optional: true,
    description: '1 unless set. With 0 the answer only says how many sessions wait.',
  })
  max?: number;
  @Integer(0, 300, { optional: true, description: 'Seconds to wait while no session needs a worker.' })
  wait?: number;
}

export class LeaseRefDto implements Wire.LeaseRef {
  @Id() session_id!: string;
  @Integer(1, Number.MAX_SAFE_INTEGER) epoch!: number;
}

export class HeartbeatDto {
  @ListOf(LeaseRefDto, 0, MAX_LEASES) leases!: LeaseRefDto[];
}

export class OrderPollDto {
  @Text(200, { optional: true, description: 'The `tag` of the last order.' }) known?: string;
  @Wait('the order is the known one') wait?: number;
}

export class ResolutionPollDto {
  @Wait('the request is open') wait?: number;
}

export class HistoryDto {
  @Count({ min: 1, description: 'The end of the session unless set.' }) beforeSeq?: number;
}

export class PackReadDto {
  @ListOf(String, 1, MAX_PACKED_BLOBS) hashes!: string[];
}

export class BatchDto {
  @Count({
    min: 1,
    optional: false,
    description: 'Events, usage and requests share one count, from 1 within a lease.',
  })
  batch!: number;
}

export class UsageReportDto implements Wire.UsageReport {
  @Name(200) model!: string;
  @Integer(0, MAX_TOKENS) input_tokens!: number;
  @Integer(0, MAX_TOKENS) output_tokens!: number;
  @Integer(0, MAX_TOKENS, { optional: true }) cached_tokens?: number;
  @Dollars(12, {
    optional: true,
    nullable: true,
    description:
      "The agent's own figure, used instead of the model's price. Null is unknown, and is not priced.",
  })
  cost_usd?: string | null;
}

export class NewRequestDto {
  @OneOf(REQUEST_KINDS) kind!: Wire.NewRequest['kind'];
  @Name(256, { optional: true, description: 'The `tool_use` that the request is about.' })
  tool_use_id?: string;
  @Name(200, { optional: true, description: 'For a permission.' }) tool?: string;
  @AnyObject({ optional: true, description: 'For a permission.' }) input?: object;
  @ListOf(QuestionDto, 1, MAX_QUESTIONS, { optional: true, description: 'For a question.' })
  questions?: QuestionDto[];
}

export class TurnEndingDto implements Wire.TurnEnding {
  @OneOf(['completed', 'failed', 'interrupted']) status!: Wire.TurnEnding['status'];
  @Text(MAX_REASON_LENGTH, { optional: true }) reason?: string;
  @Nested(UsageReportDto, { optional: true }) usage?: UsageReportDto;
  @Opaque(64 * 1024, {
    optional: true,
    description: 'The next worker gets it with its lease. At most 64 KiB.',
  })
  checkpoint_state?: string;
  @Patterned(IS_HASH, {
    optional: true,
    description: "The hash of the uploaded list of the checkpoint's files.",
  })
  checkpoint_manifest?: string;
  @Text(MAX_REASON_LENGTH, { optional: true, description: 'Why the checkpoint holds nothing of this turn.' })
  checkpoint_failure?: string;
}

class StartFailureDto implements Wire.StartFailure {
  @OneOf(START_FAILURE_CODES) code!: Wire.StartFailure['code'];
  @Text(MAX_REASON_LENGTH) reason!: string;
}

export class ReleaseDto implements Wire.Release {
  @Nested(StartFailureDto, { optional: true, description: 'Why the worker could not take the session on.' })
  failure?: StartFailureDto;
  @Text(MAX_REASON_LENGTH, {
    optional: true,
    description: 'Why a running turn is left with an unknown outcome.',
  })
  reason?: string;
}
