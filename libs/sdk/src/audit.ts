import type { Transport } from './transport.js';

export class Audit {
  constructor(protected readonly transport: Transport) {}
}
