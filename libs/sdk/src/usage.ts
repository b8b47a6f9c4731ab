import type { CallOptions, Transport } from './transport.js';
import type {
  InstallationLimits,
  Limits,
  SessionLimits,
  UsageQuery,
  UsageSummary,
} from './workspace-wire.js';

export class Usage {
  constructor(private readonly transport: Transport) {}

  /** Sums the sessions created in a period. */
  summary(query: UsageQuery, { signal }: CallOptions = {}): Promise<UsageSummary> {
    return this.transport.json({ path: '/v1/usage/summary', query: { ...query }, signal });
  }
}

export class WorkspaceLimits {
  constructor(private readonly transport: Transport) {}

  /** Needs a login: an owner's, or with scope `me` anyone's. */
  get(query?: { scope?: undefined }, options?: CallOptions): Promise<InstallationLimits>;
  get(query: { scope: 'me' }, options?: CallOptions): Promise<{ limits: SessionLimits }>;
  get(query: { scope?: 'me' } = {}, { signal }: CallOptions = {}): Promise<{ limits: SessionLimits }> {
    return this.transport.json({ path: '/v1/limits', query, signal });
  }

  /** A limit that is left out stays. Open sessions keep the ones that they took. */
  set(body: Partial<Limits>, { signal }: CallOptions = {}): Promise<{ limits: Limits }> {
    return this.transport.json({ method: 'PUT', path: '/v1/limits', body, signal });
  }
}
