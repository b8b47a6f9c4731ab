import { fileURLToPath } from 'node:url';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance } from 'fastify';

const BUILT = fileURLToPath(new URL('../../../console/', import.meta.url));

/** The console's own addresses. None is a route of the API. */
const PAGES = ['/', '/sessions/*', '/usage', '/operations', '/operations/*'];

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

export async function serveConsole(fastify: FastifyInstance): Promise<void> {
  await fastify.register(async (scope) => {
    scope.addHook('onRoute', (route) => {
      route.config = { ...route.config, needs: 'public', takesQuery: true };
    });
    scope.addHook('onRequest', (_, reply, done) => {
      reply.headers({
        'content-security-policy': POLICY,
        'x-content-type-options': 'nosniff',
        'referrer-policy': 'no-referrer',
      });
      done();
    });
    // An asset's name holds its hash, and only the page that names it must be fresh.
    await scope.register(fastifyStatic, {
      root: `${BUILT}assets`,
      prefix: '/assets/',
      immutable: true,
      maxAge: '1y',
    });
    for (const page of PAGES) {
      scope.get(page, (_, reply) =>
        reply.header('cache-control', 'no-cache').sendFile('index.html', BUILT, { cacheControl: false }),
      );
    }
  });
}
