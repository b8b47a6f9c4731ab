import { path } from './path.js';
import type { CallOptions, Transport } from './transport.js';

/** A file under `out/` in a session's last checkpoint. */
export interface Output {
  /** Below `out/`. */
  path: string;
  bytes: number;
  sha256: string | null;
  /** It was too large to be stored, and has no hash. */
  omitted: boolean;
}

export class Outputs {
  constructor(private readonly transport: Transport) {}

  list(sessionId: string, { signal }: CallOptions = {}): AsyncGenerator<Output> {
    return this.transport.items({ path: path`/v1/sessions/${sessionId}/outputs`, signal });
  }

  /** Its bytes, in pieces. */
  download(sessionId: string, outputPath: string, { signal }: CallOptions = {}): AsyncGenerator<Uint8Array> {
    return this.transport.download({ path: path`/v1/sessions/${sessionId}/outputs/${outputPath}`, signal });
  }

  /** The same for a blob that an event names. */
  blob(sessionId: string, sha256: string, { signal }: CallOptions = {}): AsyncGenerator<Uint8Array> {
    return this.transport.download({ path: path`/v1/sessions/${sessionId}/blobs/${sha256}`, signal });
  }
}
