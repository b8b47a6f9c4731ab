import { path } from './path.js';
import type { CallOptions, Transport } from './transport.js';
import type { Receipt } from './wire.js';

export class Receipts {
  constructor(private readonly transport: Transport) {}

  get(receiptId: string, { signal }: CallOptions = {}): Promise<Receipt> {
    return this.transport.json({ path: path`/v1/receipts/${receiptId}`, signal });
  }
}
