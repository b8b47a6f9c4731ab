import { Injectable } from '@nestjs/common';
import { EventBus } from '@nestjs/cqrs';
import {
  evolveAll,
  type LeaseClaim,
  refuseLostLease,
  requireSession,
  type Session,
  type SessionRef,
  unrestricted,
} from '@turnlog/domain';
import { type Chunk, EventLog, eventsOf, readChunks, sessionStream, type StoredEvent } from '@turnlog/log';
import { type KeyedRequest, keyedRequestOf, ReadModels } from '@turnlog/projections';
import { LRUCache } from 'lru-cache';
import { SessionAdvancedEvent } from './session-advanced.event.js';

/** A session at some committed seq. */
export interface Snapshot {
  readonly session: Session | null;
  readonly hash: string;
  /** Shared by the snapshots that follow from one load. */
  readonly keys: RecentKeys;
}

/** Every idempotency key after a seq. Those up to it are in the read models. */
interface RecentKeys {
  readonly afterSeq: number;
  /** The generation whose row the load began with. */
  readonly generation?: string;
  readonly requests: Map<string, KeyedRequest>;
  /** Past this many, loading the session again leaves the older ones to the read models. */
  readonly limit: number;
}

const CACHE_BYTES = 24 * 1024 * 1024;
const MAX_NEW_KEYS = 512;

function roughBytes({ session, keys }: Snapshot): number {
  return 2000 + 300 * (keys.requests.size + session!.queuedTurns.length + session!.openToolCalls.length);
}

export function emptySnapshot(): Snapshot {
  return { session: null, hash: '', keys: { afterSeq: 0, requests: new Map(), limit: MAX_NEW_KEYS } };
}

/** The state of recently used sessions, so that neither a command nor a read depends on a session's length. */
@Injectable()
export class SessionCache {
  private readonly snapshots = new LRUCache<string, Snapshot>({
    maxSize: CACHE_BYTES,
    sizeCalculation: roughBytes,
  });

  constructor(
    private readonly log: EventLog,
    private readonly readModels: ReadModels,
    private readonly eventBus: EventBus,
  ) {}

  /** What is known without asking the log, which another node may have written to since. */
  peek(sessionId: string): Snapshot | undefined {
    const snapshot = this.snapshots.get(sessionId);
    const generation = snapshot?.keys.generation;
    if (generation === undefined || generation === this.readModels.liveName) return snapshot;
    // A rebuild may have mended the row that it came from.
    this.forget(sessionId);
    return undefined;
  }

  /** The last seq that this node has published, as far as it remembers. */
  knownSeq(sessionId: string): number {
    return this.snapshots.peek(sessionId)?.session?.lastSeq ?? 0;
  }

  forget(sessionId: string): void {
    this.snapshots.delete(sessionId);
  }

  async current(sessionId: string): Promise<Snapshot> {
    let snapshot = this.peek(sessionId);
    if (!snapshot) return this.load(sessionId);
    for await (const chunk of readChunks(this.log, sessionStream(sessionId), snapshot.session!.lastSeq)) {
      const events = eventsOf(chunk);
      snapshot = this.advance(snapshot, evolveAll(snapshot.session, events), events, chunk);
    }
    return snapshot;
  }

  async currentSession(ref: SessionRef): Promise<Session> {
    return requireSession((await this.current(ref.sessionId)).session, ref);
  }

  async heldSession(sessionId: string, lease: LeaseClaim): Promise<Session> {
    const session = await this.currentSession(unrestricted(sessionId));
    const lost = refuseLostLease(session, lease);
    if (lost) throw lost;
    return session;
  }

  /** Takes in committed events that follow a snapshot and lead to `session`. */
  advance({ keys }: Snapshot, session: Session, events: readonly StoredEvent[], chunk: Chunk): Snapshot {
    for (const event of events) {
      const keyed = keyedRequestOf(event);
      if (keyed) keys.requests.set(keyed.key, keyed);
    }
    return this.keep({ session, hash: events.at(-1)!.hash, keys }, chunk);
  }

  async findKeyedRequest({ session, keys }: Snapshot, key: string): Promise<KeyedRequest | null> {
    const recent = keys.requests.get(key);
    if (recent || keys.afterSeq === 0) return recent ?? null;
    return this.readModels.findKeyedRequest(session!.id, key, keys.generation);
  }

  private async load(sessionId: string): Promise<Snapshot> {
    const generation = this.readModels.liveName;
    const { session, hash, projectedSeq, keys } = await this.readModels.fold(sessionId);
    if (!session) return emptySnapshot();
    return this.keep({
      session,
      hash,
      keys: { afterSeq: projectedSeq, generation, requests: keys, limit: keys.size + MAX_NEW_KEYS },
    });
  }

  private keep(snapshot: Snapshot, chunk?: Chunk): Snapshot {
    const { keys } = snapshot;
    const session = snapshot.session!;
    // A read and a write can learn of the same events; whichever comes second has no news.
    if (session.lastSeq <= this.knownSeq(session.id)) return snapshot;
    if (keys.requests.size > keys.limit) this.forget(session.id);
    else this.snapshots.set(session.id, snapshot);
    this.eventBus.publish(new SessionAdvancedEvent(session, chunk));
    return snapshot;
  }
}
