import { setImmediate } from 'node:timers/promises';
import { EventsHandler, type IEventHandler } from '@nestjs/cqrs';
import { isClosed, type Session, type SessionRef } from '@turnlog/domain';
import { type Chunk, cutChunk, EventLog, sessionStream } from '@turnlog/log';
import { SessionAdvancedEvent } from '../sessions/session-advanced.event.js';
import { SessionCache } from '../sessions/session-cache.js';
import { MAX_IDLE_BYTES, Tail } from './tail.js';

/** All that a reader who has stopped reading can hold. */
const CATCH_UP_BYTES = 128 * 1024;

const NO_BYTES = Buffer.alloc(0);

interface Watch {
  readonly tail: Tail;
  /** Resolves when the session advances, the watch's signal aborts, or `wake` is called. */
  changed(): Promise<void>;
  wake(): void;
  close(): void;
}

/** Lets requests wait for a session's next events. */
@EventsHandler(SessionAdvancedEvent)
export class LiveTails implements IEventHandler<SessionAdvancedEvent> {
  private readonly tails = new Map<string, Tail>();

  constructor(
    private readonly log: EventLog,
    private readonly cache: SessionCache,
  ) {}

  handle({ session, chunk }: SessionAdvancedEvent): void {
    this.tails.get(session.id)?.advance(session, chunk);
  }

  isWatched(sessionId: string): boolean {
    return this.tails.has(sessionId);
  }

  /** The session once it meets the condition, or as it stands when the time is up or the signal aborts. */
  async waitFor(
    ref: SessionRef,
    isMet: (session: Session) => boolean,
    seconds: number,
    signal: AbortSignal,
  ): Promise<Session> {
    const { tail, changed, wake, close } = await this.watch(ref, signal);
    let isTimeUp = false;
    const timer = setTimeout(() => {
      isTimeUp = true;
      wake();
    }, seconds * 1000);
    while (!isMet(tail.session!) && !signal.aborted && !isTimeUp) await changed();
    clearTimeout(timer);
    close();
    return tail.session!;
  }

  /**
   * Every event after a seq, stored and then live, until the session closes or the signal aborts. A reader holds
   * its last chunk for as long as it waits, so before a wait an empty chunk takes the place of a large one.
   */
  async *follow(ref: SessionRef, afterSeq: number, signal: AbortSignal): AsyncGenerator<Chunk> {
    const { tail, changed, close } = await this.watch(ref, signal);
    try {
      for (let seq = afterSeq, heldBytes = 0; !signal.aborted;) {
        const session = tail.session!;
        if (seq < session.lastSeq || heldBytes > MAX_IDLE_BYTES) {
          const chunk = tail.recent.get(seq + 1) ?? (await this.catchUp(tail, seq));
          yield chunk;
          seq = chunk.lastSeq;
          heldBytes = chunk.bytes.length;
        } else if (isClosed(session)) return;
        else await changed();
      }
    } finally {
      close();
    }
  }

  private async catchUp(tail: Tail, afterSeq: number): Promise<Chunk> {
    const { id, lastSeq } = tail.session!;
    const stream = sessionStream(id);
    if (afterSeq === lastSeq) return { stream, firstSeq: lastSeq + 1, lastSeq, bytes: NO_BYTES };
    // Lets other requests in between the reads of a long replay.
    await setImmediate();
    const range = { afterSeq, throughSeq: lastSeq, maxBytes: CATCH_UP_BYTES };
    const chunk = (await this.log.read(stream, range))!;
    if (chunk.lastSeq !== tail.session!.lastSeq) return chunk;

    // A replay ends with one event that all share, for the reader to hold while it waits.
    const last = tail.share(cutChunk(chunk, { ...range, afterSeq: lastSeq - 1 }));
    return chunk.firstSeq === lastSeq ? last : cutChunk(chunk, { ...range, throughSeq: lastSeq - 1 });
  }

  private async watch(ref: SessionRef, signal: AbortSignal): Promise<Watch> {
    const tail = this.tails.get(ref.sessionId) ?? new Tail();
    this.tails.set(ref.sessionId, tail);
    let resolveChange: (() => void) | undefined;
    const wake = (): void => resolveChange?.();
    const close = (): void => {
      signal.removeEventListener('abort', wake);
      tail.leave(wake);
      if (tail.watchers.size === 0) this.tails.delete(ref.sessionId);
    };

    // Watching starts before the state is read, so no append can fall between the two.
    tail.watchers.add(wake);
    signal.addEventListener('abort', wake);
    try {
      tail.advance(await this.cache.currentSession(ref));
    } catch (error) {
      close();
      throw error;
    }
    const changed = (): Promise<void> => {
      tail.noteCaughtUp();
      return new Promise((resolve) => (resolveChange = resolve));
    };
    return { tail, wake, close, changed };
  }
}
