/** All that a run saw, as plain data. The checks read nothing else. */
export interface RunRecord {
  faults: { kind: string; target: string; at: string }[];
  writes: Write[];
  /** How far a read of a session reached, and how far its acknowledged appends had before it was sent. */
  reads: { sessionId: string; lastSeq: number; acknowledgedSeq: number }[];
  readers: Reading[];
  /** From the agents' own file. */
  begunTurns: { sessionId: string; turnId: string }[];
  /** Answers that no fault excuses, such as a 500, and processes that ended by themselves. */
  surprises: string[];
  /** Whatever was waited for in vain while no fault was active. */
  stuck: string[];
  /** Each session's stored lines, from the export. */
  log: Record<string, string[]>;
  /** How each `turnlog audit` command ended. */
  audits: Record<string, { code: number | null; output: string }>;
}

export interface Write {
  kind: string;
  /** Unique, and found again in the events of `type` that the write stores. */
  mark: string;
  type: string;
  /** For each of those events: the whole payload as text, or some of its members. */
  payloads: (string | object)[];
  /** A write is `refused` only if no attempt was left in doubt. */
  outcome: 'acknowledged' | 'refused' | 'unknown';
  attempts: number;
  /** What is known of the first of those events, from the request and its answer. */
  place: { sessionId?: string; seq?: number; turnId?: string; line?: string };
  /** The first 2xx answer, and then each answer to sending it again. */
  answers: string[];
}

export interface Reading {
  sessionId: string;
  frames: { id?: string; data: string }[];
  connections: number;
  /** The session's last seq once the load had ended. */
  dueSeq: number;
}

export const emptyRecord = (): RunRecord => ({
  faults: [],
  writes: [],
  reads: [],
  readers: [],
  begunTurns: [],
  surprises: [],
  stuck: [],
  log: {},
  audits: {},
});
