import { Injectable } from '@nestjs/common';
import { hasNarrowed, readingSight } from '@turnlog/domain';
import { Authenticator } from '@turnlog/engine';
import type { FastifyReply } from 'fastify';
import { isWorkerCall } from './admission.js';
import { Budget } from './budget.js';

const RECHECK_MS = 2000;

/** Workers have as many again, so that readers cannot cut them off from their orders. */
function budgetsOf(max: number): Record<'readers' | 'workers', Budget> {
  const budgetOf = (what: string): Budget =>
    new Budget(max, (count) => `${count} open ${what}`, 'TURNLOG_MAX_CONNECTIONS');
  return { readers: budgetOf('streams and long polls'), workers: budgetOf('long polls of workers') };
}

/** The requests that stay open, so that they are not too many, and end when their caller loses access or the server stops. */
@Injectable()
export class OpenWaits {
  private readonly open = new Map<FastifyReply, AbortController | null>();
  private readonly recheck = setInterval(() => void this.endRevoked(), RECHECK_MS).unref();
  private hasEnded = false;
  private budgets = budgetsOf(Infinity);

  constructor(private readonly authenticator: Authenticator) {}

  get count(): number {
    return this.open.size;
  }

  /** To be called before the server listens. */
  limitTo(max: number): void {
    this.budgets = budgetsOf(max);
  }

  /** Aborts when the client goes away or loses access, or the server stops. Refuses one too many. */
  signalFor(reply: FastifyReply): AbortSignal {
    if (this.hasEnded || reply.raw.destroyed) return AbortSignal.abort();
    const controller = new AbortController();
    this.add(reply, controller);
    reply.request.ticket.countAsStream();
    return controller.signal;
  }

  /** For a long answer that has no early end of its own: its connection is cut instead. */
  cutIfRevoked(reply: FastifyReply): void {
    if (!reply.raw.destroyed) this.add(reply, null);
  }

  endAll(): void {
    this.hasEnded = true;
    clearInterval(this.recheck);
    for (const controller of this.open.values()) controller?.abort();
  }

  private add(reply: FastifyReply, controller: AbortController | null): void {
    const { routeOptions, caller } = reply.request;
    const budget = this.budgets[isWorkerCall(routeOptions) ? 'workers' : 'readers'];
    const refusal = budget.refuse(caller.actor.id, 1);
    if (refusal) throw refusal;
    budget.take(caller.actor.id, 1);
    this.open.set(reply, controller);
    reply.raw.once('close', () => {
      budget.take(caller.actor.id, -1);
      this.open.delete(reply);
      controller?.abort();
    });
  }

  private async endRevoked(): Promise<void> {
    if (this.open.size === 0) return;
    // While the log is down, nothing new is sent on these either.
    await this.authenticator.confirm('').catch(() => {});
    for (const [{ request, raw }, controller] of this.open) {
      const caller = this.authenticator.lookUp(request.secret);
      if (caller && !hasNarrowed(readingSight(request.caller), readingSight(caller))) continue;
      if (controller) controller.abort();
      else raw.destroy();
    }
  }
}
