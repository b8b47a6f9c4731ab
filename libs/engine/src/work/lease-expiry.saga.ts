import { Injectable } from '@nestjs/common';
import { Saga } from '@nestjs/cqrs';
import { type Session, SYSTEM } from '@turnlog/domain';
import { ReadModels } from '@turnlog/projections';
import { exhaustMap, map, mergeAll, type Observable, timer } from 'rxjs';
import { ChangeSessionCommand } from '../sessions/change-session.command.js';
import { Heartbeats, type HeldLease } from './heartbeats.js';

const SWEEP_MS = 500;

/** Takes a session from a worker that has gone silent. Any node may: a second expiry decides nothing. */
@Injectable()
export class LeaseExpirySaga {
  private sweptAt = -Infinity;

  constructor(
    private readonly readModels: ReadModels,
    private readonly heartbeats: Heartbeats,
  ) {}

  @Saga()
  readonly expireSilentLeases = (): Observable<ChangeSessionCommand> =>
    timer(0, SWEEP_MS).pipe(
      // A store that is down shows in health. The next sweep sees the gap, and treats it as an outage.
      exhaustMap(() => this.sweep().catch(() => [])),
      mergeAll(),
      map(
        ({ sessionId, epoch }) =>
          new ChangeSessionCommand({
            ref: { sessionId },
            command: { type: 'expireLease', epoch },
            caller: SYSTEM,
          }),
      ),
    );

  private async sweep(): Promise<HeldLease[]> {
    const db = await this.readModels.current();
    const rows = await db.session.findMany({ where: { leaseEpoch: { gt: 0 } }, select: { state: true } });
    const held = rows
      .map(({ state }) => JSON.parse(state) as Session)
      .map(({ id, lease }) => ({ sessionId: id, ...lease! }));

    const now = performance.now();
    if (now - this.sweptAt > SWEEP_MS + this.heartbeats.leaseSeconds * 500) this.heartbeats.restartPeriods();
    this.sweptAt = now;
    return this.heartbeats.silent(held);
  }
}
