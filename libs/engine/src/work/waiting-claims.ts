import { Injectable } from '@nestjs/common';
import type { Session } from '@turnlog/domain';
import { Subject, throttleTime } from 'rxjs';

const LOOK_AGAIN_MS = 100;

/** A worker's open long poll. */
export interface WaitingClaim {
  readonly profiles: readonly string[];
  /** A full worker waits only to hear that it should make room. */
  readonly hasRoom: boolean;
  /** With no session, the claim looks in the read models again. */
  offer(sessionIds: string[]): void;
}

/** The workers that wait on this node, longest first. */
@Injectable()
export class WaitingClaims {
  private readonly claims = new Set<WaitingClaim>();
  private readonly foreignWrites = new Subject<void>();

  constructor() {
    this.foreignWrites
      .pipe(throttleTime(LOOK_AGAIN_MS, undefined, { leading: true, trailing: true }))
      .subscribe(() => this.claims.forEach((claim) => claim.offer([])));
  }

  /** Another node has written, and only the read models can say whether a session now needs a worker. */
  lookAgain(): void {
    this.foreignWrites.next();
  }

  add(claim: WaitingClaim): void {
    this.claims.add(claim);
  }

  remove(claim: WaitingClaim): void {
    this.claims.delete(claim);
  }

  /** One offer for each claim, so that sessions spread over the workers. The rest wait in the read models. */
  offer({ id, profileId }: Session): void {
    const fitting = [...this.claims].filter(({ profiles }) => profiles.includes(profileId));
    const claim = fitting.find(({ hasRoom }) => hasRoom) ?? fitting[0];
    if (!claim) return;
    this.remove(claim);
    claim.offer([id]);
  }
}
