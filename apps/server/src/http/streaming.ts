import type { OutgoingHttpHeaders } from 'node:http';
import { pipeline } from 'node:stream/promises';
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

/** Sends a 200 as fast as the client reads it. A failure cuts the connection, so a part never looks like the whole. */
export async function sendStream(
  reply: FastifyReply,
  headers: OutgoingHttpHeaders,
  body: AsyncIterable<Buffer | string>,
): Promise<void> {
  reply.hijack();
  reply.raw.writeHead(200, { ...(reply.getHeaders() as OutgoingHttpHeaders), ...headers });
  if (reply.request.method === 'HEAD') return void reply.raw.end();
  try {
    await pipeline(body, reply.raw);
  } catch (error) {
    const hasClientLeft = (error as { code?: string }).code?.startsWith('ERR_STREAM_');
    if (!hasClientLeft && !asRefusal(error)) logFailure(reply, error);
  }
}
