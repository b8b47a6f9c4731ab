import type { ErrorCode } from './codes.js';
import type { ErrorBody, PendingRequest, ProjectErrorBody, Session } from './wire.js';

interface Facts {
  code: ErrorCode;
  message: string;
  status?: number;
  retryable?: boolean;
  requestId?: string;
  retryAfterMs?: number;
  details?: Record<string, unknown>;
  cause?: unknown;
}

/** Why a call failed. */
export class TurnlogError extends Error {
  override readonly name: string = 'TurnlogError';
  readonly code: ErrorCode;
  /** Null when the failure is no HTTP answer. */
  readonly status: number | null;
  /** Whether the same call may succeed later. */
  readonly retryable: boolean;
  readonly requestId: string | null;
  /** How long the server asked to be left alone. */
  readonly retryAfterMs: number | null;
  readonly details: Record<string, unknown>;

  constructor(facts: Facts) {
    super(facts.message, { cause: facts.cause });
    this.code = facts.code;
    this.status = facts.status ?? null;
    this.retryable = facts.retryable ?? false;
    this.requestId = facts.requestId ?? null;
    this.retryAfterMs = facts.retryAfterMs ?? null;
    this.details = facts.details ?? {};
  }
}

/** What was waited for cannot end until a person acts. Nothing was cancelled, so the wait can be taken up again. */
export class BlockedError extends TurnlogError {
  override readonly name = 'BlockedError';
  declare readonly code:
    | 'NEEDS_INPUT'
    | 'SESSION_PAUSED'
    | 'SESSION_STOPPED'
    | 'RECOVERY_REQUIRED'
    | 'PROFILE_BLOCKED'
    | 'CATALOG_MISMATCH'
    | 'BUDGET_EXCEEDED';

  constructor(
    code: BlockedError['code'],
    message: string,
    /** As it stood then, with the `revision` that a control needs. */
    readonly session: Session,
    /** With `NEEDS_INPUT`, what there is to answer. */
    readonly requests: PendingRequest[] = [],
  ) {
    super({ code, message });
  }
}

/** The server's own 429 and 503, and what a proxy says while the server is away. */
const RETRYABLE_STATUSES = [429, 502, 503, 504];

/** Reads either error shape. Any other body came from something that is not Turnlog. */
export async function errorFrom(response: Response): Promise<TurnlogError> {
  const body = (await response.json().catch(() => null)) as Partial<ErrorBody & ProjectErrorBody> | null;
  const { code, message } = body?.error?.code ? body.error : (body ?? {});
  if (typeof code !== 'string' || typeof message !== 'string') return unexpectedResponse(response);
  return new TurnlogError({
    ...factsOf(response),
    code,
    message,
    retryable: body?.error?.retryable ?? RETRYABLE_STATUSES.includes(response.status),
    requestId: body?.error?.request_id ?? response.headers.get('x-request-id') ?? undefined,
    details: body?.error?.details,
  });
}

export function unexpectedResponse(response: Response): TurnlogError {
  return new TurnlogError({
    ...factsOf(response),
    code: 'UNEXPECTED_RESPONSE',
    message: `${response.url} gave an answer (HTTP ${response.status}) that is not Turnlog's.`,
    retryable: RETRYABLE_STATUSES.includes(response.status),
  });
}

export function connectionFailed(url: string, cause: Error): TurnlogError {
  // Node hides the telling part, such as ECONNREFUSED, behind "fetch failed".
  const inner = (cause.cause ?? cause) as Error & { code?: string };
  return new TurnlogError({
    code: 'CONNECTION_FAILED',
    message: `No server answers at ${url} (${inner.message || inner.code}).`,
    retryable: true,
    cause,
  });
}

function factsOf({ status, headers }: Response): Pick<Facts, 'status' | 'retryAfterMs'> {
  const seconds = Number(headers.get('retry-after'));
  return { status, retryAfterMs: seconds > 0 ? seconds * 1000 : undefined };
}
