import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import type { FastifyInstance } from 'fastify';

/**
 * `localhost` may stand for several addresses. Fastify would give each an HTTP server of its own, out of reach of
 * the limits on connections and of a clean stop, so the further ones hand their connections to the first.
 * Gives the function that closes those, which resolves once their connections have ended.
 */
export async function listenOnEachAddress(
  fastify: Pick<FastifyInstance, 'listen' | 'server'>,
  host: string,
  wantedPort: number,
): Promise<() => Promise<unknown>> {
  const [first, ...further] =
    host === 'localhost' ? (await lookup(host, { all: true })).map(({ address }) => address) : [host];
  await fastify.listen({ host: first, port: wantedPort });

  const { port } = fastify.server.address() as AddressInfo;
  const listeners = further.map((address) =>
    createServer({ allowHalfOpen: true, noDelay: true }, (socket) =>
      fastify.server.emit('connection', socket),
    )
      // A machine may name an IPv6 address that it does not have.
      .on('error', () => {})
      .listen(port, address),
  );
  await Promise.allSettled(listeners.map((listener) => once(listener, 'listening')));
  return () => Promise.all(listeners.map((listener) => new Promise((resolve) => listener.close(resolve))));
}
