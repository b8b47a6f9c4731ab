import { Injectable } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { type Caller, DEFAULT_PRICES, type LeaseClaim, type SessionCommand } from '@turnlog/domain';
import {
  ChangeSessionCommand,
  ClaimSessionsCommand,
  HeartbeatCommand,
  Heartbeats,
  NextOrderQuery,
  type Outcome,
} from '@turnlog/engine';
import { EventLog } from '@turnlog/log';
import { readMessage } from '@turnlog/projections';
import type { LeaseRef, WorkerProtocol } from '@turnlog/sdk';

/** The worker protocol as commands and queries. */
@Injectable()
export class WorkerGateway {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
    private readonly heartbeats: Heartbeats,
    private readonly log: EventLog,
  ) {}

  protocolFor(caller: Caller, agentId: string): WorkerProtocol {
    const { commands, queries, log } = this;
    const { leaseSeconds } = this.heartbeats;
    const claimOf = ({ epoch }: LeaseRef): LeaseClaim => ({ epoch, holder: caller.by });
    const send = ({ session_id }: LeaseRef, command: SessionCommand): Promise<Outcome> =>
      commands.execute(new ChangeSessionCommand({ ref: { sessionId: session_id }, command, caller }));

    return {
      async claim({ worker_id: workerId, profiles, max, wait: waitSeconds }, signal) {
        const sessions = await commands.execute(
          new ClaimSessionsCommand({ workerId, profiles, max, waitSeconds, signal }, caller),
        );
        return sessions.map(({ id, lease, profileId }) => {
          return { session_id: id, epoch: lease!.epoch, profile_id: profileId, lease_seconds: leaseSeconds };
        });
      },

      heartbeat: (leases) =>
        commands.execute(
          new HeartbeatCommand(leases.map(({ session_id, epoch }) => ({ sessionId: session_id, epoch }))),
        ),

      nextOrder: (lease, { known, wait: waitSeconds }, signal) =>
        queries.execute(new NextOrderQuery(lease.session_id, claimOf(lease), { known, waitSeconds, signal })),

      async startTurn(lease, turnId) {
        const outcome = await send(lease, { type: 'startTurn', lease: claimOf(lease), turnId });
        const { runningTurn } = await outcome.session();
        return runningTurn?.id === turnId ? readMessage(log, lease.session_id, runningTurn) : null;
      },

      async appendEvents(lease, { turn_id: turnId, batch, events: sent }) {
        const actor = { kind: 'agent', id: agentId } as const;
        const events = sent.map(({ type, payload }) => ({
          type,
          actor,
          payloadJson: JSON.stringify(payload),
        }));
        await send(lease, { type: 'appendOutput', lease: claimOf(lease), turnId, batch, events });
      },

      async endTurn(lease, { turn_id: turnId, status, reason, usage }) {
        const price = usage && DEFAULT_PRICES.get(usage.model);
        await send(lease, { type: 'endTurn', lease: claimOf(lease), turnId, status, reason, usage, price });
      },

      async release(lease) {
        await send(lease, { type: 'release', lease: claimOf(lease) });
      },
    };
  }
}
