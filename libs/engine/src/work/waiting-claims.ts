import { Injectable } from '@nestjs/common';
import type { Session } from '@turnlog/domain';

/** A worker's open long poll. */
export interface WaitingClaim {
  readonly profiles: readonly string[];
  offer(sessionId: string): void;
}

/** The workers that wait on this node, longest first. */
@Injectable()
export class WaitingClaims {
  private readonly claims = new Set<WaitingClaim>();

  add(claim: WaitingClaim): void {
    this.claims.add(claim);
  }

  remove(claim: WaitingClaim): void {
    this.claims.delete(claim);
  }

  /** One offer for each claim, so that sessions spread over the workers. The rest wait in the read models. */
  offer({ id, profileId }: Session): void {
    for (const claim of this.claims) {
      if (!claim.profiles.includes(profileId)) continue;
      this.remove(claim);
      claim.offer(id);
      return;
    }
  }
}
