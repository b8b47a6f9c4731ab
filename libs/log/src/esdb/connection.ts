import { type Credentials, EventStoreDBClient, UnavailableError } from '@eventstore/db-client';
import { StreamsClient } from '@eventstore/db-client/generated/streams_grpc_pb.js';
import type { AppendReq, AppendResp, ReadReq, ReadResp } from '@eventstore/db-client/generated/streams_pb.js';
import { type Address, wrongUrl } from './address.js';

/** How long any call may go without a sign of life. The server itself gives up on a write after 2 s. */
const SILENCE_MS = 2500;

/** Sees each response in order. It can end the read early, or fail it by throwing. */
export type Visitor = (response: ReadResp) => 'enough' | void;

interface Call {
  cancel(): void;
}

/** How a call under way reports. Whichever outcome comes first counts. */
interface Reports<Result> {
  alive(): void;
  done(result: Result): void;
  failed(error: unknown): void;
}

/** A call that was answered and then went quiet. Only for a subscription is that no fault. */
export class WentQuiet extends Error {}

/**
 * Calls to the leader, each bounded in time and never left open.
 *
 * The client finds the leader, and owns the channel, TLS and credentials. The calls go to its generated
 * stub, because its own methods put every JSON event through `JSON.stringify` and `JSON.parse`, which
 * changes the bytes. That takes three of its protected members, so its version is pinned.
 */
export class Connection {
  /** Rises whenever the next call may reach another server than the last did. */
  interruptions = 0;
  private readonly client: EventStoreDBClient;
  private readonly credentials: Credentials | undefined;
  private readonly underWay = new Set<(error: Error) => void>();
  private lastStub: StreamsClient | undefined;
  private isClosed = false;

  constructor({ connectionString, credentials }: Address) {
    this.credentials = credentials;
    try {
      this.client = EventStoreDBClient.connectionString(connectionString);
    } catch (cause) {
      throw wrongUrl(`has a wrong parameter: ${(cause as Error).message}`);
    }
  }

  append(requests: readonly AppendReq[]): Promise<AppendResp> {
    return this.call((stub, { alive, done, failed }) => {
      const call = stub.append(...this.callArguments(), (error, response) =>
        error ? failed(error) : done(response),
      );
      call.on('error', failed);
      for (const request of requests) call.write(request, alive);
      return call.end();
    });
  }

  read(request: ReadReq, visit: Visitor): Promise<void> {
    return this.call<void>((stub, { alive, done, failed }) => {
      const call = stub.read(request, ...this.callArguments());
      const onResponse = (response: ReadResp): void => {
        alive();
        try {
          if (visit(response) !== 'enough') return;
          done();
        } catch (error) {
          failed(error);
        }
        call.off('data', onResponse);
      };
      // A call that fails ends too, but it reports its error first.
      return call.on('data', onResponse).on('error', failed).on('end', done);
    }, request.getOptions()!.hasSubscription());
  }

  close(): void {
    this.isClosed = true;
    for (const fail of this.underWay) fail(new Error('it is closed'));
    this.lastStub?.close();
  }

  private callArguments(): ReturnType<EventStoreDBClient['callArguments']> {
    const options = { credentials: this.credentials, requiresLeader: true };
    return this.client['callArguments'](options, { deadline: Infinity });
  }

  private call<Result>(
    start: (stub: StreamsClient, reports: Reports<Result>) => Call,
    mayGoQuiet = false,
  ): Promise<Result> {
    return new Promise((resolve, reject) => {
      let stub: StreamsClient | undefined;
      let call: Call | undefined;
      let wasAlive = false;

      const finish = (): boolean => {
        if (!this.underWay.delete(failed)) return false;
        clearTimeout(timer);
        // Not from inside the call's own handlers. By then most calls are over, and this does nothing.
        setImmediate(() => call?.cancel());
        return true;
      };
      const failed = (error: unknown): void => {
        if (!finish()) return;
        if (stub && !(error instanceof WentQuiet)) this.noteFailure(stub, error as Error);
        reject(error);
      };
      const done = (result: Result): void => {
        if (finish()) resolve(result);
      };
      const alive = (): void => {
        wasAlive = true;
        if (this.underWay.has(failed)) timer.refresh();
      };
      const timer = setTimeout(() => {
        const silence = `no answer for ${SILENCE_MS / 1000} s`;
        failed(mayGoQuiet && wasAlive ? new WentQuiet(silence) : new UnavailableError(undefined, silence));
      }, SILENCE_MS);

      this.underWay.add(failed);
      this.stub()
        .then((connected) => {
          stub = connected;
          if (this.underWay.has(failed)) call = start(stub, { alive, done, failed });
        })
        .catch(failed);
    });
  }

  private async stub(): Promise<StreamsClient> {
    if (!this.isClosed) {
      // The action cannot fail, since the client would leave a failure of its own handling unhandled.
      this.lastStub = await this.client['execute'](StreamsClient, 'turnlog', async (stub) => stub);
      if (!this.isClosed) return this.lastStub;
      this.lastStub.close();
    }
    throw new Error('it is closed');
  }

  /** The client replaces its channel if the node is down or not the leader. */
  private noteFailure(stub: StreamsClient, error: Error): void {
    this.interruptions++;
    // It fails if a search for the leader does, and whoever waits for that search is told.
    this.client['handleError'](stub, error).catch(() => {});
  }
}
