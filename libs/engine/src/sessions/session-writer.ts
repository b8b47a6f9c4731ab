import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Refusal, type Session, unrestricted } from '@turnlog/domain';
import {
  chunkOf,
  EventLog,
  eventsOf,
  readChunks,
  SeqConflict,
  sessionStream,
  type StoredEvent,
  withRightOfWay,
} from '@turnlog/log';
import { type KeyedRequest, ReadModels } from '@turnlog/projections';
import { isTracing } from '@turnlog/tracing';
import { Subject } from 'rxjs';
import { CommandGroup, type SessionRequest } from './command-group.js';
import { CommandSpans } from './command-spans.js';
import { sessionAt } from './history.js';
import { emptySnapshot, SessionCache, type Snapshot } from './session-cache.js';

/** What a command recorded. A repeat of an idempotent request gets the outcome of the first. */
export interface Outcome {
  readonly events: readonly StoredEvent[];
  /** The session just after those events. For a repeat it must be folded again, so it is fetched on demand. */
  session(): Session | Promise<Session>;
}

/** An append that this node has stored. */
export interface Append {
  readonly before: Session | null;
  readonly after: Session;
  readonly events: readonly StoredEvent[];
  /** How long the log took. */
  readonly seconds: number;
}

interface Waiting {
  readonly request: SessionRequest;
  readonly resolve: (outcome: Outcome | Promise<Outcome>) => void;
  readonly reject: (error: unknown) => void;
}

const MAX_ATTEMPTS = 50;

/** Runs the commands of each session in order. Races with other nodes are settled by the expected seq. */
@Injectable()
export class SessionWriter {
  readonly appends = new Subject<Append>();
  private readonly queues = new Map<string, Waiting[]>();

  constructor(
    private readonly log: EventLog,
    private readonly cache: SessionCache,
    private readonly readModels: ReadModels,
    private readonly spans: CommandSpans,
  ) {}

  /** The commands that are queued or being stored. */
  get waitingCount(): number {
    return [...this.queues.values()].reduce((sum, { length }) => sum + length, 0);
  }

  execute(request: SessionRequest): Promise<Outcome> {
    return isTracing() ? this.spans.around(request, (traced) => this.enqueue(traced)) : this.enqueue(request);
  }

  private enqueue(request: SessionRequest): Promise<Outcome> {
    return new Promise((resolve, reject) => {
      const { sessionId } = request.ref;
      const queue = this.queues.get(sessionId);
      if (queue) queue.push({ request, resolve, reject });
      else void this.drain(sessionId, [{ request, resolve, reject }]);
    });
  }

  private async drain(sessionId: string, queue: Waiting[]): Promise<void> {
    this.queues.set(sessionId, queue);
    while (queue.length > 0) {
      const requests = queue.map(({ request }) => request);
      try {
        const { verdicts } = await this.commit(sessionId, requests);
        queue.splice(0, verdicts.length).forEach(({ resolve, reject }, index) => {
          const verdict = verdicts[index]!;
          if (verdict instanceof Refusal) reject(verdict);
          else if ('repeats' in verdict) resolve(this.repeat(sessionId, verdict.repeats));
          else resolve({ events: verdict.events, session: () => verdict.session });
        });
      } catch (error) {
        // The append may have been stored after all, so the cached state can no longer be trusted.
        this.cache.forget(sessionId);
        for (const { reject } of queue.splice(0, requests.length)) reject(error);
      }
    }
    this.queues.delete(sessionId);
  }

  /** Decides as many of the requests as fit in one append, and stores it. */
  private async commit(sessionId: string, requests: readonly SessionRequest[]): Promise<CommandGroup> {
    let guess =
      this.cache.peek(sessionId) ?? (requests[0]!.command.type === 'create' ? emptySnapshot() : undefined);
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++, guess = undefined) {
      if (attempt > 1) await sleep(Math.random() * attempt);
      const snapshot = guess ?? (await this.cache.current(sessionId));
      const group = new CommandGroup(snapshot);
      for (const request of requests) {
        const earlier = request.idempotency
          ? await this.cache.findKeyedRequest(snapshot, request.idempotency.key)
          : null;
        if (!group.add(request, earlier)) break;
      }
      // An append proves that the state was current. A refusal or a no-op proves nothing, and is decided again.
      if (group.events.length === 0 ? !guess : await this.append(snapshot, group)) return group;
    }
    throw new Refusal('STORE_UNAVAILABLE', 'Other writers kept getting to this session first. Try again.');
  }

  private async append(snapshot: Snapshot, { session, events }: CommandGroup): Promise<boolean> {
    const chunk = chunkOf(sessionStream(session!.id), events);
    const startedAt = performance.now();
    try {
      this.readModels.notice(await withRightOfWay(this.log.append(chunk)));
    } catch (error) {
      if (error instanceof SeqConflict) return false;
      throw error;
    }
    const seconds = (performance.now() - startedAt) / 1000;
    this.cache.advance(snapshot, session!, events, chunk);
    this.appends.next({ before: snapshot.session, after: session!, events, seconds });
    return true;
  }

  private async repeat(sessionId: string, { firstSeq, lastSeq }: KeyedRequest): Promise<Outcome> {
    const events: StoredEvent[] = [];
    for await (const chunk of readChunks(this.log, sessionStream(sessionId), firstSeq - 1, lastSeq)) {
      events.push(...eventsOf(chunk));
    }
    return {
      events,
      session: async () =>
        sessionAt(this.log, await this.cache.currentSession(unrestricted(sessionId)), lastSeq),
    };
  }
}
