import { Injectable } from '@nestjs/common';
import { hasNarrowed, readingSight } from '@turnlog/domain';
import { Authenticator } from '@turnlog/engine';
import type { FastifyReply } from 'fastify';

const RECHECK_MS = 2000;

/** The requests that stay open, so that they end when their caller loses access or the server stops. */
@Injectable()
export class OpenWaits {
  private readonly open = new Map<FastifyReply, AbortController | null>();
  private readonly recheck = setInterval(() => void this.endRevoked(), RECHECK_MS).unref();
  private hasEnded = false;

  constructor(private readonly authenticator: Authenticator) {}

  get count(): number {
    return this.open.size;
  }

  /** Aborts when the client goes away or loses access, or the server stops. */
  signalFor(reply: FastifyReply): AbortSignal {
    if (this.hasEnded || reply.raw.destroyed) return AbortSignal.abort();
    const controller = new AbortController();
    this.add(reply, controller);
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
    this.open.set(reply, controller);
    reply.raw.once('close', () => {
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
