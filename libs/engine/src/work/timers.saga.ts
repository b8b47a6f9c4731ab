import { Injectable } from '@nestjs/common';
import { Saga } from '@nestjs/cqrs';
import { type SessionCommand, SYSTEM, unrestricted } from '@turnlog/domain';
import { ReadModels } from '@turnlog/projections';
import { exhaustMap, mergeAll, type Observable, timer } from 'rxjs';
import { ChangeSessionCommand } from '../sessions/change-session.command.js';
import { Heartbeats } from './heartbeats.js';

const SWEEP_MS = 500;
const MAX_TICKS = 1000;

const send = (sessionId: string, command: SessionCommand): ChangeSessionCommand =>
  new ChangeSessionCommand({ ref: unrestricted(sessionId), command, caller: SYSTEM });

/** Ticks sessions whose timer is due, and takes sessions from silent workers. Any node may: a repeat decides nothing. */
@Injectable()
export class TimersSaga {
  private sweptAt = -Infinity;
  private outageEndedAt = 0;

  constructor(
    private readonly readModels: ReadModels,
    private readonly heartbeats: Heartbeats,
  ) {}

  @Saga()
  readonly fireTimers = (): Observable<ChangeSessionCommand> =>
    timer(0, SWEEP_MS).pipe(
      // A store that is down shows in health. The next sweep sees the gap, and treats it as an outage.
      exhaustMap(() => this.sweep().catch(() => [])),
      mergeAll(),
    );

  private async sweep(): Promise<ChangeSessionCommand[]> {
    const { leased, due } = await this.readModels.current(async (db) => ({
      leased: await db.session.findMany({
        where: { leaseEpoch: { gt: 0 } },
        select: { id: true, leaseEpoch: true, builtInWorkerId: true },
      }),
      due: await db.session.findMany({
        where: { deadline: { lte: Date.now() } },
        orderBy: { deadline: 'asc' },
        take: MAX_TICKS,
        select: { id: true },
      }),
    }));

    const held = leased.map(({ id, leaseEpoch, builtInWorkerId }) => ({
      sessionId: id,
      epoch: leaseEpoch!,
      builtInWorkerId,
    }));
    // Asked at every sweep, since that is when a lease that was never heard of starts its period.
    const silent = new Set(await this.heartbeats.silent(held));
    const mayLoseWorker = this.noteSweep();
    const lost = held.filter(
      (lease) => (mayLoseWorker && silent.has(lease)) || this.heartbeats.diedWithItsServer(lease),
    );
    return [
      ...lost.map(({ sessionId, epoch }) => send(sessionId, { type: 'expireLease', epoch })),
      ...due.map(({ id }) => send(id, { type: 'tick', mayLoseWorker })),
    ];
  }

  /** Whether workers have had a full lease period to reach this node. During an outage none could be heard. */
  private noteSweep(): boolean {
    const now = performance.now();
    const periodMs = this.heartbeats.leaseSeconds * 1000;
    if (now - this.sweptAt > SWEEP_MS + periodMs / 2) this.outageEndedAt = now;
    this.sweptAt = now;
    return now - this.outageEndedAt > periodMs;
  }
}
