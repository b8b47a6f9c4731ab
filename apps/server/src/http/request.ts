/** What the engine needs to know of a request besides its DTO. */
import { hash } from 'node:crypto';
import { ApiHeader } from '@nestjs/swagger';
import {
  invalidField,
  notFound,
  readingSight,
  type SessionCommand,
  type SessionRef,
  type Sight,
} from '@turnlog/domain';
import { ChangeSessionCommand, type Idempotency } from '@turnlog/engine';
import type { FastifyRequest } from 'fastify';
import { isValid as isUlid } from 'ulid';
import { canonicalId } from './fields.js';

export type Request = FastifyRequest<{ Params: Record<string, string | undefined> }>;

const MAX_IDEMPOTENCY_KEY_LENGTH = 255;
const TRACE_PARENT = /^00-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}$/;

export function idIn({ params }: Request, parameter: string): string {
  return canonicalId(params[parameter]!);
}

export function projectIdOf(request: Request): string {
  return idIn(request, 'projectId');
}

export function sightOf({ caller, method }: Request): Sight {
  return method === 'GET' || method === 'HEAD' ? readingSight(caller) : caller.sight;
}

/** The session in the request's path, or another that it names, as far as its caller may see it. */
export function sessionRefOf(request: Request, id = request.params.id!): SessionRef {
  if (!isUlid(id)) throw notFound('Session', id);
  const projectId = request.params.projectId === undefined ? undefined : projectIdOf(request);
  return { sessionId: id.toUpperCase(), projectId, sight: sightOf(request) };
}

/** W3C Trace Context has a receiver ignore a header that it cannot read. */
export function traceParentOf({ headers }: Request): string | null {
  if (headers.traceparent === undefined) return null;
  const traceParent = String(headers.traceparent).toLowerCase();
  return TRACE_PARENT.test(traceParent) ? traceParent : null;
}

export function Idempotent(): MethodDecorator {
  return ApiHeader({
    name: 'Idempotency-Key',
    required: false,
    description: 'The same key and body give the first answer again. Another body is 409.',
  });
}

const digest = (value: unknown): string => hash('sha256', JSON.stringify(value), 'base64url').slice(0, 22);

/** `meaning` is the checked request, so spacing and the order of fields do not make it another one. */
export function idempotencyOf(request: Request, meaning: unknown): Idempotency | undefined {
  const key = request.headers['idempotency-key'];
  if (key === undefined || request.method !== 'POST') return undefined;
  if (key.length === 0 || key.length > MAX_IDEMPOTENCY_KEY_LENGTH) {
    throw invalidField('Idempotency-Key', `must be 1 to ${MAX_IDEMPOTENCY_KEY_LENGTH} characters long.`);
  }
  const path = Object.values(request.params).map((param) => canonicalId(param!));
  return { key: digest([request.caller.by, request.routeOptions.url, path, key]), request: digest(meaning) };
}

/** A command from the request's caller to the session in its path. */
export function change(
  request: Request,
  command: SessionCommand,
  meaning: unknown = command,
): ChangeSessionCommand {
  const idempotency = idempotencyOf(request, meaning);
  return new ChangeSessionCommand({
    ref: sessionRefOf(request),
    command,
    caller: request.caller,
    idempotency,
    traceParent: traceParentOf(request),
  });
}
