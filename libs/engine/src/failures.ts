import { BlobsUnavailable } from '@turnlog/blobs';
import { Refusal, unavailable } from '@turnlog/domain';
import { LogUnavailable } from '@turnlog/log';

/** What a caller is told about an error, or nothing if the error is a fault of the server's own. */
export function asRefusal(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (error instanceof LogUnavailable) return unavailable('The event log', error);
  if (error instanceof BlobsUnavailable) return unavailable('The blob store', error);
  return undefined;
}
