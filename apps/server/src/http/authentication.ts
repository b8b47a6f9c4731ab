import { applyDecorators } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBearerAuth, ApiOperation } from '@nestjs/swagger';
import { type Caller, hasScope, Refusal, type Scope } from '@turnlog/domain';
import type { Authenticator } from '@turnlog/engine';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Admission } from './admission.js';
import { refuseStrayQuery } from './dto.js';
import { sendError, sendRefusal } from './errors.js';
import { loginCookieOf } from './login-cookie.js';

/** One scope, any of several, or with none listed any caller at all. `public` needs no caller. */
type Needs = Scope | readonly Scope[] | 'public';

declare module 'fastify' {
  interface FastifyContextConfig {
    needs?: readonly Scope[] | 'public';
    takesQuery?: boolean;
    takesBytes?: boolean;
  }
  interface FastifyRequest {
    caller: Caller;
    /** The key or token that it came with, so that a long request can be checked again. */
    secret: string;
    checkedAtVersion: number;
  }
}

const PUBLIC_PAGES = /^\/(?:healthz|readyz|openapi\.json|docs(?:\/.*)?)$/;
const BEARER = /^Bearer +(\S+)$/i;

/** Says what a route does and which scope it needs. A route without this needs `admin`. */
export function Operation(
  needs: Needs,
  summary: string,
  { takesQuery = false, takesBytes = false } = {},
): MethodDecorator {
  if (needs === 'public')
    return applyDecorators(RouteConfig({ needs, takesQuery }), ApiOperation({ summary }));
  const scopes = [needs].flat();
  const description =
    scopes.length === 0 ? 'Needs no particular scope.' : `Needs the scope \`${scopes.join('` or `')}\`.`;
  return applyDecorators(
    RouteConfig({ needs: scopes, takesQuery, takesBytes }),
    ApiBearerAuth(),
    ApiOperation({ summary, description }),
  );
}

/** A hook, not a Nest guard, because a guard runs only after the body has been read. */
export function requireCallers(
  fastify: FastifyInstance,
  authenticator: Authenticator,
  admission: Admission,
): void {
  admission.follow(fastify);
  fastify.decorateRequest('caller').decorateRequest('secret', '').decorateRequest('checkedAtVersion', -1);
  fastify.addHook('onRequest', (request, reply, done) => {
    const route = request.routeOptions;
    const { url, config } = route;
    const needs =
      config.needs ?? (url === undefined ? [] : PUBLIC_PAGES.test(url) ? 'public' : (['admin'] as const));
    if (needs === 'public') {
      if (admission.admit(reply, route, undefined)) proceed(reply, refuseStrayQuery(request), done);
      return;
    }

    const secret = secretOf(request);
    if (secret instanceof Refusal) return sendRefusal(reply, secret);
    request.secret = secret;
    request.checkedAtVersion = authenticator.currentVersion ?? -1;
    const known = authenticator.recognise(secret);
    // Admission cannot wait for the log, so it goes by who the caller was when that was last read.
    if (!admission.admit(reply, route, known ?? authenticator.lookUp(secret))) return;
    identify(reply, known, (caller) =>
      proceed(reply, authorise(request, caller, needs) ?? refuseStrayQuery(request), done),
    );
  });

  // A client can hold its body back until after it has lost access. Scopes never change, so they still hold.
  fastify.addHook('preValidation', (request, reply, done) => {
    if (request.secret === '' || request.method === 'GET') return done();
    if (request.checkedAtVersion === authenticator.currentVersion) return done();
    identify(reply, authenticator.recognise(request.secret), (caller) =>
      proceed(reply, authorise(request, caller, []), done),
    );
  });

  function identify(
    reply: FastifyReply,
    known: Caller | undefined,
    judge: (caller: Caller | undefined) => void,
  ): void {
    if (known) return judge(known);
    const { secret, ticket } = reply.request;
    ticket.keepUntil(authenticator.confirm(secret).then(judge, (error: unknown) => sendError(reply, error)));
  }
}

function proceed(reply: FastifyReply, refusal: Refusal | undefined, done: () => void): void {
  if (refusal) sendRefusal(reply, refusal);
  else done();
}

function secretOf(request: FastifyRequest): string | Refusal {
  const { authorization } = request.headers;
  const secret = authorization === undefined ? loginCookieOf(request) : BEARER.exec(authorization)?.[1];
  return (
    secret ??
    new Refusal('UNAUTHENTICATED', 'Send a key or a login token in the header "Authorization: Bearer <key>".')
  );
}

function authorise(
  request: FastifyRequest,
  caller: Caller | undefined,
  needs: readonly Scope[],
): Refusal | undefined {
  if (!caller)
    return new Refusal('UNAUTHENTICATED', 'The key or login token is not known here, or no longer works.');
  request.caller = caller;
  if (needs.length === 0 || needs.some((scope) => hasScope(caller, scope))) return undefined;
  return new Refusal('FORBIDDEN', `The caller lacks the scope ${needs.join(' or ')}.`, { scope: needs[0] });
}
