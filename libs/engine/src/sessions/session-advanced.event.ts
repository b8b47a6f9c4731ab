import type { Session } from '@turnlog/domain';
import type { Chunk } from '@turnlog/log';

/** This node has learned of committed events. It only wakes those who wait; the log is what they rely on. */
export class SessionAdvancedEvent {
  constructor(
    readonly session: Session,
    /** The events that led here, if they are at hand. */
    readonly chunk?: Chunk,
  ) {}
}
