import { hash } from 'node:crypto';
import type { Session } from '@turnlog/domain';

/** Sessions with one key are touched by a catalog change alike, so it is judged once for all of them. */
export function catalogKeyOf({ profileId, repositoryId, setup, standing }: Session): string {
  return hash(
    'sha256',
    JSON.stringify([profileId, repositoryId, setup, standing.blocked_by, standing.mismatch]),
    'base64url',
  ).slice(0, 16);
}
