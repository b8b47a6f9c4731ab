import type { HeldSession } from './held-session.js';

/** Decides which sessions leave a full worker, so that those that wait get their turn. */
export class Room {
  private wanted = 0;

  get isWanted(): boolean {
    return this.wanted > 0;
  }

  /** Idle sessions leave now, the longest idle first. The rest of the room comes from whichever turns end first. */
  makeFor(waiting: number, held: HeldSession[]): void {
    this.wanted = waiting - held.filter(({ isLeaving }) => isLeaving).length;
    const idle = held.filter(({ idleSince }) => idleSince !== null);
    for (const session of idle.sort((a, b) => a.idleSince! - b.idleSince!)) this.takeIfWanted(session);
  }

  takeIfWanted(session: HeldSession): void {
    if (!this.isWanted || session.isLeaving) return;
    this.wanted--;
    session.leave();
  }
}
