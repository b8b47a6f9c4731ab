import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Refusal } from '@turnlog/domain';
import { asRefusal } from '@turnlog/engine';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { logFailure } from './errors.js';

export const JSON_TYPE = 'application/json; charset=utf-8';
export const NDJSON_TYPE = 'application/x-ndjson';

/** Lets a query charge what it reads to the request. */
export const holdOf =
  ({ ticket }: FastifyRequest) =>
  (bytes: number): Refusal | undefined =>
    ticket.holdAnswer(bytes);

/** Resolves when the client has taken what was written, or has gone. */
function drained(response: ServerResponse): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      response.off('drain', done).off('close', done);
      resolve();
    };
    response.on('drain', done).on('close', done);
  });
}

/**
 * Sends a 200 as fast as the client reads it. A failure before the first piece is an ordinary error;
 * a later one cuts the connection, so that a part never looks like the whole. It is a failure too if `hold`
 * finds no memory for the first piece.
 */
export async function sendStream(
  reply: FastifyReply,
  headers: OutgoingHttpHeaders,
  body: AsyncGenerator<Buffer | string>,
  hold = (piece: Buffer | string): Refusal | undefined => reply.request.ticket.holdAnswer(piece.length),
): Promise<void> {
  const { raw } = reply;
  const held = (piece: IteratorResult<Buffer | string>): typeof piece => {
    const refusal = piece.done ? undefined : hold(piece.value);
    if (refusal) throw refusal;
    return piece;
  };
  try {
    let piece = held(await body.next());
    reply.hijack();
    raw.writeHead(200, { ...(reply.getHeaders() as OutgoingHttpHeaders), ...headers });
    for (
      ;
      !piece.done && !raw.destroyed && reply.request.method !== 'HEAD';
      piece = held(await body.next())
    ) {
      if (!raw.write(piece.value)) await drained(raw);
    }
    raw.end();
  } catch (error) {
    if (!reply.sent) throw error;
    raw.destroy();
    if (!asRefusal(error)) logFailure(reply, error);
  } finally {
    await body.return(undefined);
  }
}
