import { AccessDeniedError, convertToCommandError, StreamDeletedError } from '@eventstore/db-client';
import { LogUnavailable, SeqConflict, UnusableLog } from '../errors.js';

/** The store no longer holds what was written to it. Trying again does not help. */
export class Damage extends Error {}

export const missingEvents = (streamName: string, seq: number): Damage =>
  new Damage(
    `Stream ${streamName} lacks seq ${seq}: it was deleted, truncated or written by another program.`,
  );

export const isAccessDenied = (error: unknown): boolean =>
  convertToCommandError(error as Error) instanceof AccessDeniedError;

export const isDamage = (error: unknown): boolean =>
  error instanceof Damage || convertToCommandError(error as Error) instanceof StreamDeletedError;

export const mayPass = (error: unknown): boolean =>
  !(error instanceof SeqConflict || error instanceof UnusableLog || isDamage(error) || isAccessDenied(error));

/** gRPC's messages can run over several lines, and end in an empty note. */
export const reasonOf = (error: unknown): string =>
  (error as Error).message
    .replace(/\s+/g, ' ')
    .replace(/\.? ?Resolution note: ?$/, '')
    .trim();

export const unavailable = (hosts: string, cause: unknown): LogUnavailable =>
  new LogUnavailable(new Error(`EventStoreDB at ${hosts}: ${reasonOf(cause)}`, { cause }));
