import { Injectable } from '@nestjs/common';
import { type Caller, hasScope } from '@turnlog/domain';
import { MAX_PACK_BYTES } from '@turnlog/sdk';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Budget } from './budget.js';
import { sendRefusal } from './errors.js';
import { MAX_BODY_BYTES } from './json-body.js';
import { Ticket } from './ticket.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** Every request that reaches a route has one. */
    ticket: Ticket;
  }
}

/** Each kind of request has its own part of the memory, so a flood of one kind leaves the others alone. */
const PARTS = {
  writes: 6 / 16,
  reads: 4 / 16,
  'calls of workers': 3 / 16,
  heartbeats: 1 / 16,
  'health checks': 1 / 16,
  'requests with no known key': 1 / 16,
};
type Kind = keyof typeof PARTS;

const MIB = 1024 * 1024;
/** A JSON body is held as bytes, as text and as stored lines. */
const BODY_COPIES = 3;
const SWEEP_MS = 2000;
const MIN_BYTES_A_SWEEP = 64 * 1024;

export const isWorkerCall = ({ url = '' }: FastifyRequest['routeOptions']): boolean =>
  url.startsWith('/v1/worker/');

function budgetsOf(mebibytes: number): Record<Kind, Budget> {
  const budgets = Object.entries(PARTS).map(([kind, part]) => {
    const describe = (bytes: number): string => `${bytes} bytes of memory for ${kind} under way`;
    return [kind, new Budget(mebibytes * MIB * part, describe, 'TURNLOG_MAX_IN_FLIGHT_MB')];
  });
  return Object.fromEntries(budgets) as Record<Kind, Budget>;
}

function kindOf(method: string, route: FastifyRequest['routeOptions'], caller: Caller | undefined): Kind {
  if (route.url === '/healthz' || route.url === '/readyz') return 'health checks';
  if (!caller) return 'requests with no known key';
  if (route.url === '/metrics') return 'health checks';
  if (isWorkerCall(route) && hasScope(caller, 'worker'))
    return route.url === '/v1/worker/heartbeats' ? 'heartbeats' : 'calls of workers';
  return method === 'GET' || method === 'HEAD' ? 'reads' : 'writes';
}

/** What the body that a request announces will take. One that is too large is refused unread. */
function costOfBody({ headers, method }: FastifyRequest, takesBytes = false): number {
  const length = Number(headers['content-length'] ?? 0);
  // A pack is held whole, and a single blob passes through in pieces.
  if (takesBytes) return Math.min(length, method === 'PUT' ? MAX_BODY_BYTES : MAX_PACK_BYTES);
  return length > MAX_BODY_BYTES ? 0 : length * BODY_COPIES;
}

/** Bounds the memory of the requests under way, and with it every queue behind them. */
@Injectable()
export class Admission {
  private budgets = budgetsOf(Infinity);
  private readonly tickets = new Set<Ticket>();

  /** To be called before the server listens. */
  limitTo(mebibytes: number): void {
    this.budgets = budgetsOf(mebibytes);
    setInterval(() => this.cutSlowClients(), SWEEP_MS).unref();
  }

  /** Gives the request its ticket, or else answers it. Nothing has been read or asked of a store by then. */
  admit(reply: FastifyReply, route: FastifyRequest['routeOptions'], caller: Caller | undefined): boolean {
    const { request, raw } = reply;
    if (request.raw.socket.destroyed) return false;
    const budget = this.budgets[kindOf(request.method, route, caller)];
    const ticket = new Ticket(budget, caller?.actor.id ?? null, request.raw, raw);
    const refusal = ticket.addBody(costOfBody(request, route.config.takesBytes));
    if (refusal) {
      sendRefusal(reply, refusal);
      return false;
    }
    this.tickets.add((request.ticket = ticket));
    raw.on('close', () => {
      this.tickets.delete(ticket);
      ticket.close();
    });
    return true;
  }

  /** Charges what shows only after admission. To be called before any route is added. */
  follow(fastify: FastifyInstance): void {
    fastify.decorateRequest('ticket');
    fastify.addHook('onRoute', (route) => {
      const { handler } = route;
      route.handler = function (request, reply) {
        const result = handler.call(this, request, reply);
        if (result instanceof Promise) request.ticket.keepUntil(result);
        return result;
      };
    });
    fastify.addHook('preParsing', (request, reply, body, done) => {
      if (request.headers['transfer-encoding'] !== undefined)
        body.on('data', (piece: Buffer) => chargePiece(reply, piece));
      done();
    });
    // Only a read can still be refused once it has its answer.
    fastify.addHook('onSend', ({ method, ticket }, { statusCode }, answer, done) => {
      const isWhole = typeof answer === 'string' || Buffer.isBuffer(answer);
      const refusal = method === 'GET' && statusCode === 200 && isWhole && ticket.holdAnswer(answer.length);
      if (refusal) done(refusal);
      else done();
    });
  }

  /** A slow client is left alone until others are refused the memory that it holds. */
  private cutSlowClients(): void {
    for (const ticket of this.tickets)
      if (ticket.budget.wasShortOf(ticket.caller)) ticket.cutUnlessMoved(MIN_BYTES_A_SWEEP);
    for (const budget of Object.values(this.budgets)) budget.forgetShortages();
  }
}

/** A chunked body announces no length, so it is charged as it comes. */
function chargePiece(reply: FastifyReply, { length }: Buffer): void {
  if (reply.sent) return;
  const refusal = reply.request.ticket.addBody(length * BODY_COPIES);
  if (refusal) sendRefusal(reply.header('connection', 'close'), refusal);
}
