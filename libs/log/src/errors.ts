/** Another writer got to the stream first. Nothing was stored. */
export class SeqConflict extends Error {
  constructor(stream: string, firstSeq: number) {
    super(`The next seq of ${stream} is not ${firstSeq}.`);
  }
}

/** The store failed or did not answer. An append that ends this way may or may not be stored. */
export class LogUnavailable extends Error {
  constructor(cause: unknown) {
    super(`The event log is unavailable: ${cause instanceof Error ? cause.message : String(cause)}`, {
      cause,
    });
  }
}

/** The store is there, but this build must not touch it. */
export class UnusableLog extends Error {}
