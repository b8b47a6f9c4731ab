import { WORKSPACE_STREAM } from './log-format.js';

export type FindingKind =
  | 'edited'
  | 'removed'
  | 'reordered'
  | 'inserted'
  | 'missing_stream'
  | 'unlisted_stream'
  | 'cut_off'
  | 'after_manifest'
  | 'bad_manifest'
  | 'rewritten'
  | 'not_comparable'
  | 'not_an_export'
  | 'newer_format'
  | 'unreadable';

/** As much as is known of where a finding is. Lines count from 1. */
export interface Place {
  readonly sessionId?: string;
  readonly seq?: number;
  readonly line?: number;
}

/** Why a file does not verify. */
export class Finding extends Error {
  /** Set on the way out, so that the checks need not know it. */
  file = '';

  constructor(
    readonly kind: FindingKind,
    message: string,
    readonly place: Place = {},
  ) {
    super(message);
  }

  in(file: string): this {
    this.file = file;
    this.message = `${file}: ${this.message}`;
    return this;
  }
}

export function nameOfStream(sessionId: string): string {
  return sessionId === WORKSPACE_STREAM ? 'the workspace stream' : `session ${sessionId}`;
}

/** A finding that starts by naming its event. */
export function findingAt(
  kind: FindingKind,
  place: Place & { sessionId: string; seq: number },
  what: string,
): Finding {
  const line = place.line === undefined ? '' : ` (line ${place.line})`;
  return new Finding(kind, `${nameOfStream(place.sessionId)}, seq ${place.seq}${line} ${what}`, place);
}

export function notAnExport(why: string): Finding {
  return new Finding('not_an_export', `not a Turnlog export: ${why}`);
}
