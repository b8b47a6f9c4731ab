import { MAX_BLOB_BYTES } from '@turnlog/sdk';

/** The server's limit. */
const MAX_PAYLOAD_BYTES = 512 * 1024;
const PREVIEW_LENGTH = 8 * 1024;

/** The text of a `tool_result` that no event can hold, as the bytes of a blob. */
export function oversizeResult(type: string, payload: Record<string, unknown>): Buffer | undefined {
  const text = payload?.text;
  if (type !== 'tool_result' || typeof text !== 'string' || text.length <= PREVIEW_LENGTH) return undefined;
  if (text.length <= MAX_PAYLOAD_BYTES && Buffer.byteLength(JSON.stringify(payload)) <= MAX_PAYLOAD_BYTES)
    return undefined;
  return Buffer.from(text).subarray(0, MAX_BLOB_BYTES);
}

/** The start of a text, cut between characters. */
export function previewOf(text: string): string {
  return text.slice(0, PREVIEW_LENGTH).replace(/\p{Cs}$/u, '');
}
