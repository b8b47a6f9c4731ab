import { Refusal } from '@turnlog/domain';

export const MAX_BODY_BYTES = 1024 * 1024;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** A body as text, which keeps every number as it was written, and as the value that the text stands for. */
export function parseJsonBody(body: Buffer | undefined): { text: string; value: unknown } {
  if (!body?.length) throw new Refusal('INVALID_JSON', 'The body is empty. It must be JSON.');
  try {
    const text = utf8.decode(body);
    return { text, value: JSON.parse(text) };
  } catch (error) {
    // The parser may quote the text around the fault, which could be a password.
    const cause = (error as Error).message.replace(/(?:, )?(?:\.{3})?".*"(?:\.{3})? is not valid JSON$/s, '');
    throw new Refusal('INVALID_JSON', `The body is not JSON in UTF-8. ${cause}`.trim());
  }
}
