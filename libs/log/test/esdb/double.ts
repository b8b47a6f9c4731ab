import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { GossipService } from '@eventstore/db-client/generated/gossip_grpc_pb.js';
import gossip from '@eventstore/db-client/generated/gossip_pb.js';
import { StreamsService } from '@eventstore/db-client/generated/streams_grpc_pb.js';
import streams, { type AppendReq, type AppendResp } from '@eventstore/db-client/generated/streams_pb.js';
import { type Metadata, Server, ServerCredentials, status } from '@grpc/grpc-js';
import { answerAppend, answerRead, nameIn, rpcError } from './double-protocol.js';
import { type Recorded, Storage } from './double-storage.js';

/** What becomes of one append. All but the last store it first. */
export type AppendFault = 'reply is an error' | 'reply never comes' | 'times out unstored';

export interface Tls {
  key: Buffer;
  cert: Buffer;
  /** As `user:password`. */
  login: string;
}

const HOST = '127.0.0.1';

/**
 * One node of an EventStoreDB, in memory and over real gRPC, with faults to inject. It follows the client
 * package's definitions and the server's documentation and source. It has no BatchAppend and no ServerFeatures.
 */
export class EsdbDouble {
  port = 0;
  /** Makes this node a follower. Its own storage is then a stale copy. */
  leader: EsdbDouble | undefined;
  /** Takes calls and answers none. */
  isFrozen = false;
  /** Each is used up by one append. */
  readonly appendFaults: AppendFault[] = [];
  /** The next read breaks after this many responses. */
  breakReadAfter: number | undefined;
  readonly openReads = new Set<{ isSubscription: boolean; isSilent: boolean }>();
  sentBytes = 0;
  private server!: Server;

  private constructor(
    public storage: Storage,
    private readonly tls: Tls | undefined,
  ) {}

  static async start({ storage = new Storage(), tls }: { storage?: Storage; tls?: Tls } = {}) {
    const double = new EsdbDouble(storage, tls);
    await double.up();
    return double;
  }

  get host() {
    return `${HOST}:${this.port}`;
  }

  get url() {
    return `esdb://${this.host}?tls=false`;
  }

  get subscriptions() {
    return [...this.openReads].filter(({ isSubscription }) => isSubscription);
  }

  /** Listens, after `down` on the same port. */
  async up() {
    this.server = new Server();
    this.server.addService(StreamsService, {
      append: (call, reply) => this.append(call, reply),
      read: (call) => this.read(call),
      delete: ({ request }, reply) =>
        reply(null, deletion(streams.DeleteResp, this.storage.softDelete(nameIn(request.getOptions())))),
      tombstone: ({ request }, reply) =>
        reply(null, deletion(streams.TombstoneResp, this.storage.tombstone(nameIn(request.getOptions())))),
    });
    this.server.addService(GossipService, { read: (_, reply) => reply(null, this.clusterInfo()) });
    const credentials = this.tls
      ? ServerCredentials.createSsl(null, [{ private_key: this.tls.key, cert_chain: this.tls.cert }])
      : ServerCredentials.createInsecure();
    this.port = await promisify(this.server.bindAsync).call(this.server, this.host, credentials);
  }

  /** Cuts every connection, and keeps the data. */
  down() {
    this.server.forceShutdown();
  }

  /** The subscriptions that are open now stay open, and deliver nothing more. */
  silenceSubscriptions() {
    for (const subscription of this.subscriptions) subscription.isSilent = true;
  }

  private admit(metadata: Metadata) {
    if (
      this.tls &&
      metadata.get('authorization')[0] !== `Basic ${Buffer.from(this.tls.login).toString('base64')}`
    )
      throw rpcError(status.UNAUTHENTICATED, 'Unauthenticated');
    if (this.leader && metadata.get('requires-leader')[0] === 'true') {
      throw rpcError(status.NOT_FOUND, 'Leader info available', {
        exception: 'not-leader',
        'leader-endpoint-host': HOST,
        'leader-endpoint-port': String(this.leader.port),
      });
    }
  }

  private append(call, reply: (error: unknown, response?: AppendResp) => void) {
    const requests: AppendReq[] = [];
    call.on('data', (request) => requests.push(request));
    call.on('end', async () => {
      // Node also ends the stream of a client that has died, and only then says that it was cut.
      await setImmediate();
      await setImmediate();
      if (this.isFrozen || call.cancelled || requests.length < 2) return;
      try {
        this.admit(call.metadata);
        const fault = this.appendFaults.shift();
        if (fault === 'times out unstored') throw rpcError(status.ABORTED, 'Operation timed out');
        const response = answerAppend((this.leader ?? this).storage, requests);
        if (fault === 'reply is an error') throw rpcError(status.UNAVAILABLE, 'Connection dropped');
        if (!fault) reply(null, response);
      } catch (error) {
        reply(error);
      }
    });
  }

  private read(call) {
    const { storage } = this;
    const options = call.request.getOptions();
    const read = { isSubscription: options.hasSubscription(), isSilent: this.isFrozen };
    let responses: ReturnType<typeof answerRead> | undefined;
    let untilBreak = Infinity;
    if (!read.isSubscription)
      [untilBreak, this.breakReadAfter] = [this.breakReadAfter ?? Infinity, undefined];

    const forget = () => {
      this.openReads.delete(read);
      storage.listeners.delete(send);
    };
    const send = () => {
      try {
        while (this.openReads.has(read) && !read.isSilent && !this.isFrozen && !call.writableNeedDrain) {
          if (!responses) this.admit(call.metadata);
          responses ??= answerRead(storage, options);
          if (untilBreak-- === 0) throw rpcError(status.UNAVAILABLE, 'Connection dropped');
          const { done, value } = responses.next();
          if (done) {
            forget();
            call.end();
          }
          if (!value) return;
          this.sentBytes += value.getEvent()?.getEvent()?.getData().length ?? 0;
          call.write(value);
        }
      } catch (error) {
        forget();
        call.emit('error', error);
      }
    };
    this.openReads.add(read);
    if (read.isSubscription) storage.listeners.add(send);
    call.on('drain', send).on('cancelled', forget);
    send();
  }

  private clusterInfo() {
    const leader = new gossip.MemberInfo()
      .setState(gossip.MemberInfo.VNodeState.LEADER)
      .setIsAlive(true)
      .setHttpEndPoint(new gossip.EndPoint().setAddress(HOST).setPort((this.leader ?? this).port));
    return new gossip.ClusterInfo().setMembersList([leader]);
  }
}

function deletion(Response, { position }: Recorded) {
  const at = String(position);
  return new Response().setPosition(new Response.Position().setCommitPosition(at).setPreparePosition(at));
}
