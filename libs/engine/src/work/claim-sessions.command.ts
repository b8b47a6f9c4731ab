import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { type Caller, refuseForeignProfiles, type Session, unrestricted } from '@turnlog/domain';
import { ReadModels } from '@turnlog/projections';
import { SessionWriter } from '../sessions/session-writer.js';
import { type WaitingClaim, WaitingClaims } from './waiting-claims.js';
import { WorkerRoll } from './worker-roll.js';

export interface ClaimRequest {
  readonly workerId: string;
  readonly profiles: readonly string[];
  readonly max: number;
  readonly waitSeconds: number;
  readonly signal: AbortSignal;
}

export interface ClaimResult {
  readonly sessions: readonly Session[];
  /** For a claim with no room: how many sessions wait. */
  readonly waiting: number;
}

/** Leases the sessions that have waited longest, and gives them with their new leases. It starts no turn. */
export class ClaimSessionsCommand extends Command<ClaimResult> {
  constructor(
    readonly claim: ClaimRequest,
    readonly caller: Caller,
  ) {
    super();
  }
}

/** An offer is only a shortcut. Looking again this often finds what no offer brought. */
const LOOK_AGAIN_MS = 1000;
const MAX_COUNTED = 1000;

@CommandHandler(ClaimSessionsCommand)
export class ClaimSessionsHandler implements ICommandHandler<ClaimSessionsCommand> {
  constructor(
    private readonly readModels: ReadModels,
    private readonly waiting: WaitingClaims,
    private readonly writer: SessionWriter,
    private readonly roll: WorkerRoll,
  ) {}

  async execute({ claim, caller }: ClaimSessionsCommand): Promise<ClaimResult> {
    const refusal = refuseForeignProfiles(caller, claim.profiles);
    if (refusal) throw refusal;
    const deadline = performance.now() + claim.waitSeconds * 1000;
    do {
      this.roll.note({ by: caller.by, workerId: claim.workerId, profiles: claim.profiles });
      const candidates = await this.candidates(claim, Math.min(LOOK_AGAIN_MS, deadline - performance.now()));
      if (claim.max === 0 && candidates.length > 0) return { sessions: [], waiting: candidates.length };
      const claimed = claim.signal.aborted ? [] : await this.lease(candidates, claim.workerId, caller);
      if (claimed.length > 0) return { sessions: claimed, waiting: 0 };
    } while (!claim.signal.aborted && performance.now() < deadline);
    return { sessions: [], waiting: 0 };
  }

  private async candidates({ profiles, max, signal }: ClaimRequest, patienceMs: number): Promise<string[]> {
    let settle!: (sessionIds: string[]) => void;
    const offered = new Promise<string[]>((resolve) => (settle = resolve));
    const giveUp = (): void => settle([]);
    const waiting: WaitingClaim = { profiles, hasRoom: max > 0, offer: settle };
    const timer = setTimeout(giveUp, Math.max(0, patienceMs));
    signal.addEventListener('abort', giveUp);
    // Waiting starts before the look, so a session that arrives during it is not missed.
    this.waiting.add(waiting);
    try {
      // While the first generation of a build is made, sessions that get a message are still offered.
      if (this.readModels.health.status === 'catching_up' && patienceMs > 0) return await offered;
      const rows = await this.readModels.current((db) =>
        db.session.findMany({
          where: { claimableSince: { gte: 0 }, profileId: { in: [...profiles] } },
          orderBy: { claimableSince: 'asc' },
          take: max || MAX_COUNTED,
          select: { id: true },
        }),
      );
      return rows.length > 0 ? rows.map(({ id }) => id) : await offered;
    } finally {
      this.waiting.remove(waiting);
      signal.removeEventListener('abort', giveUp);
      clearTimeout(timer);
    }
  }

  /** A failure counts only if nothing was leased: the worker must learn of every lease that it holds. */
  private async lease(sessionIds: string[], workerId: string, caller: Caller): Promise<Session[]> {
    const results = await Promise.allSettled(
      sessionIds.map((sessionId) =>
        this.writer.execute({ ref: unrestricted(sessionId), command: { type: 'claim', workerId }, caller }),
      ),
    );
    const won = results.flatMap((result) =>
      result.status === 'fulfilled' && result.value.events.length > 0 ? [result.value] : [],
    );
    const failure = results.find((result) => result.status === 'rejected');
    if (failure && won.length === 0) throw failure.reason;
    return Promise.all(won.map((outcome) => outcome.session()));
  }
}
