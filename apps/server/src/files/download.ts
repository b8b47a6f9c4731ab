import { type OpenBlob, verified } from '@turnlog/blobs';
import { ApiOkResponse } from '@nestjs/swagger';
import { type Refusal, unavailable } from '@turnlog/domain';
import contentDisposition from 'content-disposition';
import type { FastifyReply } from 'fastify';
import { sendStream } from '../http/streaming.js';

export const BYTES_TYPE = 'application/octet-stream';
export const BYTES_SCHEMA = { type: 'string', format: 'binary' };

/** What a file or a socket gives at a time, though its first piece may be less. */
const PIECE_BYTES = 64 * 1024;

export const Download = (): MethodDecorator =>
  ApiOkResponse({ description: 'The bytes.', content: { [BYTES_TYPE]: { schema: BYTES_SCHEMA } } });

/** Damaged bytes never arrive whole. */
export function sendBlob(reply: FastifyReply, blob: OpenBlob, sha256: string, name = sha256): Promise<void> {
  return sendBytes(reply, blob, name, verified(blob.body, sha256, blob.bytes));
}

/** An agent wrote these bytes, so no browser may show them as a page of this server. */
export async function sendBytes(
  reply: FastifyReply,
  { bytes, body }: OpenBlob,
  name: string,
  source: AsyncIterable<Uint8Array> = body,
): Promise<void> {
  const headers = {
    'content-type': BYTES_TYPE,
    'content-length': bytes,
    'content-disposition': contentDisposition(name.replace(/\p{Cs}/gu, '\ufffd'), {
      fallback: name.replace(/[^ -~]/g, '_'),
    }),
    'content-security-policy': 'sandbox',
    'x-content-type-options': 'nosniff',
  };
  async function* pieces(): AsyncGenerator<Buffer> {
    try {
      yield* source as AsyncIterable<Buffer>;
    } catch (cause) {
      throw unavailable('The blob', cause);
    }
  }
  const hold = ({ length }: Buffer | string): Refusal | undefined =>
    reply.request.ticket.holdAnswer(Math.max(length, Math.min(bytes, PIECE_BYTES)));
  await sendStream(reply, headers, pieces(), hold).finally(() => body.destroy());
}
