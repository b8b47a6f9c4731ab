import { notFound } from '@turnlog/domain';
import { type Request, sessionRefOf } from '../http/request.js';
import type { Holding } from './worker-gateway.js';

export const LEASE_PATH = 'sessions/:id/leases/:epoch';

export function holdingOf(request: Request): Holding {
  const epoch = request.params.epoch!;
  if (!/^[1-9]\d{0,8}$/.test(epoch)) throw notFound('Lease', epoch);
  return { session_id: sessionRefOf(request).sessionId, epoch: Number(epoch), caller: request.caller };
}
