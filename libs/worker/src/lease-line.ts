import type {
  AgentEvent,
  Batch,
  BlobRef,
  Lease,
  NewRequest,
  Order,
  Resolution,
  SessionEvent,
  TurnEnding,
  UsageReport,
  WorkerProtocol,
} from '@turnlog/sdk';
import type { SessionFiles } from './agent.js';
import { POLL_SECONDS, polling, retrying } from './retrying.js';

/** The calls under one lease. Each is sent until it is answered, or until `signal` says that the session is over. */
export class LeaseLine {
  private lastBatch = 0;

  readonly files: SessionFiles = {
    put: (sha256, bytes, open) => this.putBlob({ kind: 'files', sha256 }, bytes, open),
    get: (sha256, consume) =>
      this.send(async () =>
        consume(await this.protocol.getBlob(this.lease, { kind: 'files', sha256 }, this.signal)),
      ),
  };

  constructor(
    private readonly protocol: WorkerProtocol,
    private readonly lease: Lease,
    readonly signal: AbortSignal,
  ) {}

  orderAfter(known: string | undefined): Promise<Order> {
    return polling(async () => {
      const order = await this.protocol.nextOrder(this.lease, { known, wait: POLL_SECONDS }, this.signal);
      return order.tag === known ? null : order;
    }, this.signal);
  }

  confirmReady(): Promise<void> {
    return this.send(() => this.protocol.confirmReady(this.lease));
  }

  /** The turn's message, or null if it may not start. */
  async startTurn(turnId: string): Promise<string | null> {
    return (await this.send(() => this.protocol.startTurn(this.lease, turnId))).message;
  }

  appendEvents(turnId: string, events: AgentEvent[]): Promise<void> {
    return this.numbered(turnId, (batch) => this.protocol.appendEvents(this.lease, batch, events));
  }

  reportUsage(turnId: string, usage: UsageReport): Promise<void> {
    return this.numbered(turnId, (batch) => this.protocol.reportUsage(this.lease, batch, usage));
  }

  async openRequest(turnId: string, request: NewRequest): Promise<string> {
    return (await this.numbered(turnId, (batch) => this.protocol.openRequest(this.lease, batch, request)))
      .request_id;
  }

  resolutionOf(requestId: string, signal: AbortSignal): Promise<Resolution> {
    return polling(
      async () =>
        (await this.protocol.awaitResolution(this.lease, requestId, POLL_SECONDS, signal)).resolution,
      signal,
    );
  }

  endTurn(turnId: string, ending: TurnEnding): Promise<void> {
    return this.send(() => this.protocol.endTurn(this.lease, turnId, ending));
  }

  /** A source that fails would look like a broken connection, and be tried for ever. */
  putBlob(blob: BlobRef, bytes: number, open: () => AsyncIterable<Uint8Array> | Uint8Array[]): Promise<void> {
    let failure: unknown;
    async function* source(): AsyncGenerator<Uint8Array> {
      try {
        let left = bytes;
        for await (const piece of open()) {
          if ((left -= piece.length) < 0) break;
          yield piece;
        }
        if (left !== 0)
          throw Object.assign(new Error(`Blob ${blob.sha256} is not ${bytes} bytes long.`), {
            code: 'BLOB_MISMATCH',
          });
      } catch (error) {
        throw (failure = error);
      }
    }
    return this.send(() =>
      this.protocol
        .putBlob(this.lease, blob, bytes, source(), this.signal)
        .catch((error: unknown) => Promise.reject(failure ?? error)),
    );
  }

  readHistory(beforeSeq: number): Promise<SessionEvent[]> {
    return this.send(() => this.protocol.readHistory(this.lease, beforeSeq));
  }

  /** One at a time. A write that is refused does not use up its number. */
  private async numbered<Result>(turnId: string, write: (batch: Batch) => Promise<Result>): Promise<Result> {
    const result = await this.send(() => write({ turn_id: turnId, batch: this.lastBatch + 1 }));
    this.lastBatch++;
    return result;
  }

  private async send<Result>(call: () => Promise<Result>): Promise<Result> {
    this.signal.throwIfAborted();
    return retrying(call, this.signal);
  }
}
