import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

const HEADERS_TIMEOUT_MS = 20_000;
const TIMEOUT_CHECK_MS = 5000;
const MAX_PIPELINED_ON_ONE = 128;
const MAX_PIPELINED = 4096;
/** However many are busy, new connections get the time to send a request. */
const SPARED_IDLE_SHARE = 1 / 8;

/**
 * Past the limit, a new connection takes the place of the one that has gone longest with no request. Turning it
 * away would also turn away health checks and heartbeats. Busy connections are bounded by what they are busy with.
 */
export function limitConnections(server: Server, max: number): void {
  Object.assign(server, {
    headersTimeout: HEADERS_TIMEOUT_MS,
    connectionsCheckingInterval: TIMEOUT_CHECK_MS,
  });
  const responsesBySocket = new Map<Socket, Set<ServerResponse>>();
  const idle = new Set<Socket>();
  let pipelinedCount = 0;

  function forget(socket: Socket): void {
    responsesBySocket.delete(socket);
    idle.delete(socket);
  }

  server.on('connection', (socket: Socket) => {
    if (responsesBySocket.size >= max && idle.size > max * SPARED_IDLE_SHARE) {
      const [longestIdle] = idle;
      forget(longestIdle!.destroy());
    }
    const responses = new Set<ServerResponse>();
    responsesBySocket.set(socket, responses);
    idle.add(socket);
    socket.on('close', () => {
      forget(socket);
      // Node does not tell a response that still waits for its turn that the connection has gone.
      for (const response of responses) if (!response.socket) response.destroy().emit('close');
    });
  });

  server.prependListener('request', ({ socket }: IncomingMessage, response: ServerResponse) => {
    const responses = responsesBySocket.get(socket);
    if (!responses) return;
    const isPipelined = responses.size > 0;
    // A refusal would wait in memory behind the earlier answers too.
    if (isPipelined && (++pipelinedCount > MAX_PIPELINED || responses.size > MAX_PIPELINED_ON_ONE))
      socket.destroy();
    responses.add(response);
    idle.delete(socket);
    response.on('close', () => {
      if (responses.delete(response) && isPipelined) pipelinedCount--;
      if (responses.size === 0 && !socket.destroyed) idle.add(socket);
    });
  });
}
