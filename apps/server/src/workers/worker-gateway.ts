import { Injectable } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import type { OpenBlob } from '@turnlog/blobs';
import type { NewBlob } from '@turnlog/blobs';
import {
  type Caller,
  type Content,
  currentPayload,
  type EnginePayloads,
  type LeaseClaim,
  type NewRequest,
  type Session,
  type SessionCommand,
  unrestricted,
  type UsageReport,
} from '@turnlog/domain';
import {
  AwaitResolutionQuery,
  ChangeSessionCommand,
  ClaimSessionsCommand,
  HeartbeatCommand,
  Heartbeats,
  NextOrderQuery,
  ReadLeasedBlobsQuery,
  ReadHistoryQuery,
  StoreBlobsCommand,
} from '@turnlog/engine';
import { EventLog, readEvent, sessionStream } from '@turnlog/log';
import { readMessage } from '@turnlog/projections';
import type * as Wire from '@turnlog/sdk';
import { MAX_PACKED_BLOB_BYTES, pack } from '@turnlog/sdk';

/** A lease as a caller names it. */
export interface Holding extends Wire.LeaseRef {
  readonly caller: Caller;
}

type BlobKind = Wire.BlobRef['kind'];

const WORKER_ACTOR = { kind: 'system', id: 'worker' } as const;

const claimOf = ({ epoch, caller }: Holding): LeaseClaim => ({ epoch, holder: caller.by });
const numbered = (
  holding: Holding,
  { turn_id: turnId, batch }: Wire.Batch,
): { lease: LeaseClaim; turnId: string; batch: number } => ({
  lease: claimOf(holding),
  turnId,
  batch,
});
const spaceOf = (holding: Holding, kind: BlobKind): StoreBlobsCommand['space'] => ({
  sessionId: holding.session_id,
  kind,
  lease: claimOf(holding),
});
const usageOf = (report: Wire.UsageReport): UsageReport => ({
  ...report,
  cached_tokens: report.cached_tokens ?? 0,
});

/** The worker protocol as commands and queries, for its HTTP routes and for the built-in worker alike. */
@Injectable()
export class WorkerGateway {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
    private readonly heartbeats: Heartbeats,
    private readonly log: EventLog,
  ) {}

  async claim(caller: Caller, request: Wire.ClaimRequest, signal: AbortSignal): Promise<Wire.Claimed> {
    const { worker_id: workerId, profiles, max, wait: waitSeconds } = request;
    const claim = { workerId, profiles, max, waitSeconds, signal };
    const { sessions, waiting } = await this.commands.execute(
      new ClaimSessionsCommand(claim, { ...caller, actor: WORKER_ACTOR }),
    );
    return { items: await Promise.all(sessions.map((session) => this.leaseOf(session))), waiting };
  }

  async heartbeat(caller: Caller, leases: readonly Wire.LeaseRef[]): Promise<Wire.HeartbeatAnswer> {
    const keys = leases.map(({ session_id: sessionId, epoch }) => ({ sessionId, epoch }));
    const lost = await this.commands.execute(new HeartbeatCommand(keys, caller));
    return { lost: lost.map(({ sessionId, epoch }) => ({ session_id: sessionId, epoch })) };
  }

  nextOrder(
    holding: Holding,
    poll: { known?: string; wait: number },
    signal: AbortSignal,
  ): Promise<Wire.Order> {
    const { known, wait: waitSeconds } = poll;
    return this.queries.execute(
      new NextOrderQuery(holding.session_id, claimOf(holding), { known, waitSeconds, signal }),
    );
  }

  async confirmReady(holding: Holding): Promise<void> {
    await this.send(holding, { type: 'confirmReady', lease: claimOf(holding) });
  }

  async startTurn(holding: Holding, turnId: string): Promise<Wire.TurnStart> {
    const { id, runningTurn } = await this.send(holding, {
      type: 'startTurn',
      lease: claimOf(holding),
      turnId,
    });
    return { message: runningTurn?.id === turnId ? await readMessage(this.log, id, runningTurn) : null };
  }

  async appendEvents(holding: Holding, batch: Wire.Batch, events: readonly Content[]): Promise<void> {
    await this.send(holding, { type: 'appendOutput', ...numbered(holding, batch), events });
  }

  async reportUsage(holding: Holding, batch: Wire.Batch, report: Wire.UsageReport): Promise<void> {
    await this.send(holding, {
      type: 'reportUsage',
      ...numbered(holding, batch),
      usage: usageOf(report),
    });
  }

  /** A request that is sent again is still the session's last, since its worker has waited for this answer. */
  async openRequest(holding: Holding, batch: Wire.Batch, request: NewRequest): Promise<Wire.RequestOpened> {
    const { requestCount } = await this.send(holding, {
      type: 'openRequest',
      ...numbered(holding, batch),
      request,
    });
    return { request_id: String(requestCount) };
  }

  async awaitResolution(
    holding: Holding,
    requestId: string,
    waitSeconds: number,
    signal: AbortSignal,
  ): Promise<Wire.RequestState> {
    const query = new AwaitResolutionQuery({ sessionId: holding.session_id, requestId }, claimOf(holding), {
      waitSeconds,
      signal,
    });
    return { resolution: await this.queries.execute(query) };
  }

  async endTurn(holding: Holding, turnId: string, ending: Wire.TurnEnding): Promise<void> {
    const { status, reason = null, usage, checkpoint_state: checkpointState } = ending;
    await this.send(holding, {
      type: 'endTurn',
      lease: claimOf(holding),
      turnId,
      status,
      reason,
      checkpointState,
      manifest: ending.checkpoint_manifest,
      checkpointFailure: ending.checkpoint_failure,
      usage: usage && usageOf(usage),
    });
  }

  async release(holding: Holding, { failure, reason }: Wire.Release): Promise<void> {
    await this.send(holding, { type: 'release', lease: claimOf(holding), failure, reason });
  }

  putBlobs(holding: Holding, kind: BlobKind, blobs: readonly NewBlob[]): Promise<void> {
    return this.commands.execute(new StoreBlobsCommand(spaceOf(holding, kind), blobs));
  }

  async openBlob(holding: Holding, { kind, sha256 }: Wire.BlobRef): Promise<OpenBlob> {
    return (await this.queries.execute(new ReadLeasedBlobsQuery(spaceOf(holding, kind)))).open(sha256);
  }

  /** A pack of those blobs that are there and fit into one. */
  async readPack(holding: Holding, kind: BlobKind, hashes: readonly string[]): Promise<Uint8Array> {
    const reader = await this.queries.execute(new ReadLeasedBlobsQuery(spaceOf(holding, kind)));
    return pack([...(await reader.getSmall(hashes, MAX_PACKED_BLOB_BYTES))]);
  }

  /** As NDJSON. */
  readHistory(holding: Holding, beforeSeq: number): Promise<Buffer> {
    return this.queries.execute(new ReadHistoryQuery(holding.session_id, claimOf(holding), beforeSeq));
  }

  /** The key says who wrote. The actor says that it was a worker, and not the person whose key it is. */
  private async send({ session_id: sessionId, caller }: Holding, command: SessionCommand): Promise<Session> {
    const request = { ref: unrestricted(sessionId), command, caller: { ...caller, actor: WORKER_ACTOR } };
    return (await this.commands.execute(new ChangeSessionCommand(request))).session();
  }

  private async leaseOf({
    id,
    lease,
    profileId,
    kind,
    technical,
    setup,
    checkpoint,
    traceParent,
  }: Session): Promise<Wire.Lease> {
    return {
      session_id: id,
      epoch: lease!.epoch,
      profile_id: profileId,
      kind,
      technical,
      model: setup.profile.model,
      repository: setup.repository,
      trace_parent: traceParent,
      lease_seconds: this.heartbeats.leaseSeconds,
      checkpoint: checkpoint && (await this.checkpointAt(id, checkpoint.seq)),
    };
  }

  private async checkpointAt(sessionId: string, seq: number): Promise<Wire.Checkpoint> {
    const committed = await readEvent(this.log, sessionStream(sessionId), seq);
    const { revision, state, files } = currentPayload(committed!) as EnginePayloads['checkpoint.committed'];
    return { revision, seq, state, manifest: files?.manifest ?? null };
  }
}
