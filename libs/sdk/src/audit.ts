import { connectionFailed } from './error.js';
import { NDJSON } from './framing.js';
import type { CallOptions, Transport } from './transport.js';

export interface ExportOptions extends CallOptions {
  /** Exports this session alone. */
  sessionId?: string;
}

const MANIFEST_START = '{"format":"turnlog-export",';

export class Audit {
  constructor(private readonly transport: Transport) {}

  /**
   * The text of an export, in pieces as they arrive. It ends without an error only after the manifest.
   * It is never retried, since a second attempt would be another cut of the log.
   */
  async *export({ sessionId, signal }: ExportOptions = {}): AsyncGenerator<string> {
    const call = { path: '/v1/audit/export', query: { session_id: sessionId }, signal };
    let lastLine = '';
    for await (const piece of (await this.transport.stream(call, NDJSON.mediaType)) ?? []) {
      lastLine = outlineOfLastLine(lastLine + piece);
      yield piece;
    }
    if (!lastLine.startsWith(MANIFEST_START) || !lastLine.endsWith('\n'))
      throw connectionFailed(this.transport.url, new Error('the export ended before its manifest'));
  }
}

/** Its start and its last character. A manifest can run to many megabytes. */
function outlineOfLastLine(text: string): string {
  const line = text.slice(text.lastIndexOf('\n', text.length - 2) + 1);
  return line.length > MANIFEST_START.length ? line.slice(0, MANIFEST_START.length) + line.at(-1) : line;
}
