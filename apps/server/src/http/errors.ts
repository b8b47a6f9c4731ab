import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import { Refusal } from '@turnlog/domain';
import { asRefusal } from '@turnlog/engine';
import type { ErrorBody, ProjectErrorBody } from '@turnlog/sdk';
import type { FastifyReply } from 'fastify';
import { logger, logOutage } from '../observability/logger.js';
import { fieldsOf } from '../observability/request-fields.js';
import { MAX_BODY_BYTES } from './json-body.js';

/** Each view has its own shape of error. */
export function sendRefusal(
  reply: FastifyReply,
  { status, code, message, retryable, details }: Refusal,
): void {
  const { id, url } = reply.request;
  const body: ErrorBody | ProjectErrorBody = url.startsWith('/projects')
    ? { statusCode: status, code, message }
    : { error: { code, message, retryable, request_id: id, details } };
  reply.header('x-request-id', id);
  if (retryable) reply.header('retry-after', details.retry_after_seconds ?? 1);
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  void reply.status(status).type('application/json').send(body);
}

/** What Fastify and Nest refuse before a controller is reached. */
function frameworkRefusal(error: unknown, { request }: FastifyReply): Refusal | undefined {
  const status =
    error instanceof HttpException ? error.getStatus() : (error as { statusCode?: number })?.statusCode;
  if (status === undefined || status >= 500) return undefined;
  if (status === 404)
    return new Refusal('NOT_FOUND', `There is no route ${request.method} ${request.url.split('?')[0]}.`);
  if (status === 413)
    return new Refusal('PAYLOAD_TOO_LARGE', `The body is over the limit of ${MAX_BODY_BYTES} bytes.`);
  if (status === 415)
    return new Refusal('UNSUPPORTED_MEDIA_TYPE', 'The header Content-Type must be application/json.');
  return new Refusal('VALIDATION_FAILED', (error as Error).message);
}

export function logFailure(reply: FastifyReply, error: unknown): void {
  logger.error({ ...fieldsOf(reply.request), error }, 'A request failed');
}

export function sendError(reply: FastifyReply, error: unknown): void {
  const refusal = asRefusal(error) ?? frameworkRefusal(error, reply);
  if (!refusal) logFailure(reply, error);
  else if (refusal.cause) logOutage(refusal.cause, fieldsOf(reply.request));
  sendRefusal(
    reply,
    refusal ?? new Refusal('INTERNAL_ERROR', `The server failed. Its log has request ${reply.request.id}.`),
  );
}

@Catch()
export class ErrorFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    sendError(host.switchToHttp().getResponse<FastifyReply>(), error);
  }
}
