/** Every reason to refuse a request, with the HTTP status that it is answered with. */
export const REFUSAL_STATUS = {
  VALIDATION_FAILED: 400,
  BLOB_MISMATCH: 400,
  INVALID_JSON: 400,
  RESERVED_EVENT_TYPE: 400,
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  CHECK_RUNNING: 409,
  CURSOR_AHEAD: 409,
  DECISION_NOT_APPLICABLE: 409,
  EMAIL_TAKEN: 409,
  IDEMPOTENCY_CONFLICT: 409,
  INVALID_TRANSITION: 409,
  KIND_CANNOT_EXECUTE: 409,
  LAST_OWNER: 409,
  LEASE_LOST: 409,
  NOT_REPROJECTING: 409,
  PROFILE_BLOCKED: 409,
  RECOVERY_REQUIRED: 409,
  REQUEST_EXPIRED: 409,
  REQUEST_STALE: 409,
  REVISION_CONFLICT: 409,
  SEQ_CONFLICT: 409,
  SESSION_CLOSED: 409,
  SESSION_CLOSING: 409,
  SESSION_NOT_PAUSED: 409,
  SESSION_PAUSED: 409,
  SESSION_RESUMING: 409,
  SESSION_STOPPED: 409,
  TECHNICAL_SESSION_EXISTS: 409,
  TOO_MANY_OPEN_REQUESTS: 409,
  TOO_MANY_OPEN_TOOL_CALLS: 409,
  TRANSCRIPT_LIMIT: 409,
  TURN_NOT_QUEUED: 409,
  TURN_NOT_RUNNING: 409,
  TURN_NOT_STARTED: 409,
  TURN_RUNNING: 409,
  BLOB_LOST: 410,
  PAYLOAD_TOO_LARGE: 413,
  STORAGE_LIMIT_EXCEEDED: 413,
  UNSUPPORTED_MEDIA_TYPE: 415,
  QUEUE_LIMIT_EXCEEDED: 429,
  TOO_MANY_ATTEMPTS: 429,
  TOO_MANY_REQUESTS: 429,
  INTERNAL_ERROR: 500,
  OVERLOADED: 503,
  READ_MODELS_BEHIND: 503,
  STORE_UNAVAILABLE: 503,
  UNKNOWN_EVENT: 503,
} as const;

export type RefusalCode = keyof typeof REFUSAL_STATUS;

/** A request that changed nothing, and why. `decide` returns one; the layers above throw it. */
export class Refusal extends Error {
  constructor(
    readonly code: RefusalCode,
    message: string,
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }

  get status(): number {
    return REFUSAL_STATUS[this.code];
  }

  /** Whether the same request may succeed later with no change by the caller. */
  get retryable(): boolean {
    return this.status === 429 || this.status === 503;
  }
}

/** The cause may name hosts and paths, so it is for the server's log and not for the caller. */
export function unavailable(store: string, cause: unknown): Refusal {
  return Object.assign(new Refusal('STORE_UNAVAILABLE', `${store} is unavailable. Try again shortly.`), {
    cause,
  });
}

export function notFound(what: string, id: string): Refusal {
  return new Refusal('NOT_FOUND', `${what} ${JSON.stringify(id)} was not found.`);
}

export function invalidField(field: string, cause: string): Refusal {
  return new Refusal('VALIDATION_FAILED', `${field} ${cause}`, { field });
}
