import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { Injectable } from '@nestjs/common';
import { asRefusal } from '@turnlog/engine';
import type { FastifyReply } from 'fastify';
import { logFailure } from './errors.js';

export const JSON_TYPE = 'application/json; charset=utf-8';

/** The requests that wait for something to happen, so that a stopping server can end them. */
@Injectable()
export class OpenWaits {
  private readonly controllers = new Set<AbortController>();
  private hasEnded = false;

  /** Aborts when the client goes away or the server stops. */
  signalFor({ raw }: FastifyReply): AbortSignal {
    if (this.hasEnded || raw.destroyed) return AbortSignal.abort();
    const controller = new AbortController();
    this.controllers.add(controller);
    raw.once('close', () => {
      this.controllers.delete(controller);
      controller.abort();
    });
    return controller.signal;
  }

  endAll(): void {
    this.hasEnded = true;
    for (const controller of this.controllers) controller.abort();
  }
}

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
 * a later one cuts the connection, so that a part never looks like the whole.
 */
export async function sendStream(
  reply: FastifyReply,
  headers: OutgoingHttpHeaders,
  body: AsyncGenerator<Buffer | string>,
): Promise<void> {
  const { raw } = reply;
  let piece = await body.next();
  reply.hijack();
  raw.writeHead(200, { ...(reply.getHeaders() as OutgoingHttpHeaders), ...headers });
  try {
    for (; !piece.done && !raw.destroyed && reply.request.method !== 'HEAD'; piece = await body.next()) {
      if (!raw.write(piece.value)) await drained(raw);
    }
    raw.end();
  } catch (error) {
    raw.destroy();
    if (!asRefusal(error)) logFailure(reply, error);
  } finally {
    await body.return(undefined);
  }
}
