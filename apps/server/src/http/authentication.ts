import { applyDecorators } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBearerAuth, ApiOperation } from '@nestjs/swagger';
import { type Caller, Refusal, type Scope } from '@turnlog/domain';
import type { WorkspaceStore } from '@turnlog/engine';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { refuseStrayQuery } from './dto.js';
import { sendRefusal } from './errors.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    scope?: Scope;
    takesQuery?: boolean;
  }
  interface FastifyRequest {
    caller: Caller;
  }
}

const PUBLIC_ROUTES = /^\/(?:|healthz|readyz|openapi\.json|docs(?:\/.*)?)$/;
const BEARER = /^Bearer +(\S+)$/i;

/** Says what a route does and which scope it needs. A route without this needs `admin`. */
export function Operation(scope: Scope, summary: string, { takesQuery = false } = {}): MethodDecorator {
  return applyDecorators(
    RouteConfig({ scope, takesQuery }),
    ApiBearerAuth(),
    ApiOperation({ summary, description: `Needs the scope \`${scope}\`.` }),
  );
}

/** A hook, not a Nest guard, because a guard runs only after the body has been read. */
export function requireKeys(fastify: FastifyInstance, workspace: WorkspaceStore): void {
  fastify.decorateRequest('caller');
  fastify.addHook('onRequest', (request, reply, done) => {
    const refusal = authenticate(request, workspace) ?? refuseStrayQuery(request);
    if (refusal) sendRefusal(reply, refusal);
    else done();
  });
}

function authenticate(request: FastifyRequest, workspace: WorkspaceStore): Refusal | undefined {
  const { url, config } = request.routeOptions;
  if (!config.scope && url !== undefined && PUBLIC_ROUTES.test(url)) return undefined;

  const key = BEARER.exec(request.headers.authorization ?? '')?.[1];
  if (!key) return new Refusal('UNAUTHENTICATED', 'Send a key in the header "Authorization: Bearer <key>".');
  const caller = workspace.callerWithKey(key);
  if (!caller)
    return new Refusal('UNAUTHENTICATED', 'The key in the Authorization header is not known here.');

  request.caller = caller;
  const scope = config.scope ?? 'admin';
  if (url === undefined || caller.scopes.includes(scope)) return undefined;
  return new Refusal('FORBIDDEN', `This key lacks the scope ${scope}.`, { scope });
}
