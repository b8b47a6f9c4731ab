import type { FastifyRequest } from 'fastify';
import { isValid as isUlid } from 'ulid';
import { type Request, traceParentOf } from '../http/request.js';

declare module 'fastify' {
  interface FastifyInstance {
    traceParentOfSession(sessionId: string): string | null | undefined;
  }
}

export const traceIdIn = (traceParent: string | null | undefined): string | undefined =>
  traceParent?.split('-')[1];

/** The pattern, since a URL holds whatever its sender put there. */
export const routeOf = (request: FastifyRequest): string => request.routeOptions.url ?? 'unmatched';

/** What a line of the log says of a request. Its trace is its sender's, or else its session's. */
export function fieldsOf(request: FastifyRequest): object {
  const id = (request as Request).params?.id;
  const sessionId = id !== undefined && isUlid(id) ? id.toUpperCase() : undefined;
  return {
    request_id: request.id,
    trace_id: traceIdIn(
      traceParentOf(request as Request) ?? (sessionId && request.server.traceParentOfSession(sessionId)),
    ),
    session_id: sessionId,
    method: request.method,
    route: routeOf(request),
  };
}
