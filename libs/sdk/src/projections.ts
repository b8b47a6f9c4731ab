import type { ErrorCode } from './codes.js';
import { TurnlogError } from './error.js';
import { NDJSON } from './framing.js';
import type { CallOptions, Transport } from './transport.js';

/** One complete set of read models. */
export interface Generation {
  name: string;
  /** `other_build` serves nodes of another version. `checking` is an audit check's own. */
  role: 'live' | 'building' | 'other_build' | 'checking' | 'retired';
  /** A place in the log, as a decimal string. Later is greater; the gaps mean nothing. */
  position: string;
  /** The age of the oldest event that it lacks. */
  lag_seconds: number;
  /** From 0 to 1. */
  progress: number;
  event_count: number | null;
  /** These two are set while it is being built. */
  events_per_second: number | null;
  seconds_left: number | null;
  last_error: { message: string; at: string; is_resolved: boolean } | null;
}

export interface ProjectionStatus {
  log_end: string;
  /** The live one is first. */
  generations: Generation[];
}

export interface Difference {
  table: string;
  key: Record<string, string>;
  kind: 'differs' | 'missing' | 'extra';
  /** A column, or a path into its JSON. */
  field: string | null;
  /** As JSON, cut short. */
  stored: string | null;
  rebuilt: string | null;
}

export interface CheckResult {
  generation: string;
  event_count: number;
  row_count: number;
  difference_count: number;
  /** The first 10,000. */
  differences: Difference[];
}

export type CheckLine =
  | { type: 'progress'; progress: number }
  | ({ type: 'result' } & CheckResult)
  | { type: 'error'; code: ErrorCode; message: string };

export interface CheckOptions extends CallOptions {
  onProgress?(progress: number): void;
}

export class Projections {
  constructor(private readonly transport: Transport) {}

  status({ signal }: CallOptions = {}): Promise<ProjectionStatus> {
    return this.transport.json({ path: '/v1/projections', signal });
  }

  /** Begins a rebuild, unless one is under way. It is done when its generation has become `live`. */
  reproject({ signal }: CallOptions = {}): Promise<ProjectionStatus> {
    return this.transport.json({ method: 'POST', path: '/v1/projections/reproject', signal });
  }

  cancel({ signal }: CallOptions = {}): Promise<ProjectionStatus> {
    return this.transport.jsonOnce({ method: 'DELETE', path: '/v1/projections/reproject', signal });
  }

  /** Refolds the log and compares every read model with it. Needs the scope `audit`. */
  async check({ signal, onProgress }: CheckOptions = {}): Promise<CheckResult> {
    const call = { method: 'POST', path: '/v1/audit/check', signal } as const;
    const split = NDJSON.splitter();
    for await (const text of (await this.transport.stream(call, NDJSON.mediaType)) ?? []) {
      for (const line of split(text).map((each) => JSON.parse(each) as CheckLine)) {
        if (line.type === 'progress') onProgress?.(line.progress);
        if (line.type === 'error') throw new TurnlogError({ ...line, status: 503, retryable: true });
        if (line.type !== 'result') continue;
        const { type: _, ...result } = line;
        return result;
      }
    }
    throw new TurnlogError({
      code: 'CONNECTION_FAILED',
      message: 'The check ended without a result.',
      retryable: true,
    });
  }
}
