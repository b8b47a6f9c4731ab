import { path } from './path.js';
import { type CallOptions, noBody, type Transport } from './transport.js';
import type {
  Agent,
  AgentRelease,
  NewPrice,
  NewRelease,
  Price,
  Profile,
  ProfileSettings,
  Repository,
  RepositorySettings,
} from './workspace-wire.js';

export class Profiles {
  constructor(private readonly transport: Transport) {}

  list({ signal }: CallOptions = {}): AsyncGenerator<Profile> {
    return this.transport.items({ path: '/v1/profiles', signal });
  }

  get(profileId: string, { signal }: CallOptions = {}): Promise<Profile> {
    return this.transport.json({ path: path`/v1/profiles/${profileId}`, signal });
  }

  /** Creates the profile, or replaces all of its settings. */
  set(profileId: string, body: Partial<ProfileSettings>, { signal }: CallOptions = {}): Promise<Profile> {
    return this.transport.json({ method: 'PUT', path: path`/v1/profiles/${profileId}`, body, signal });
  }

  /** Stops messages and new turns on it, and on every profile based on it. */
  block(profileId: string, { signal }: CallOptions = {}): Promise<Profile> {
    return this.transport.json({ method: 'POST', path: path`/v1/profiles/${profileId}/block`, signal });
  }

  unblock(profileId: string, { signal }: CallOptions = {}): Promise<Profile> {
    return this.transport.json({ method: 'POST', path: path`/v1/profiles/${profileId}/unblock`, signal });
  }

  makeDefault(profileId: string, { signal }: CallOptions = {}): Promise<Profile> {
    return this.transport.json({ method: 'POST', path: path`/v1/profiles/${profileId}/default`, signal });
  }
}

export class Repositories {
  constructor(private readonly transport: Transport) {}

  list({ signal }: CallOptions = {}): AsyncGenerator<Repository> {
    return this.transport.items({ path: '/v1/repositories', signal });
  }

  /** Under a new id, so never retried. */
  create(body: RepositorySettings, { signal }: CallOptions = {}): Promise<Repository> {
    return this.transport.jsonOnce({ method: 'POST', path: '/v1/repositories', body, signal });
  }

  set(repositoryId: string, body: RepositorySettings, { signal }: CallOptions = {}): Promise<Repository> {
    return this.transport.json({ method: 'PUT', path: path`/v1/repositories/${repositoryId}`, body, signal });
  }
}

export class Agents {
  constructor(private readonly transport: Transport) {}

  list({ signal }: CallOptions = {}): AsyncGenerator<Agent> {
    return this.transport.items({ path: '/v1/agents', signal });
  }

  get(agentId: string, { signal }: CallOptions = {}): Promise<Agent> {
    return this.transport.json({ path: path`/v1/agents/${agentId}`, signal });
  }

  /** Under a new id, so never retried. */
  create(body: { name: string }, { signal }: CallOptions = {}): Promise<Agent> {
    return this.transport.jsonOnce({ method: 'POST', path: '/v1/agents', body, signal });
  }

  /** Under a new id, so never retried. */
  release(agentId: string, body: NewRelease, { signal }: CallOptions = {}): Promise<AgentRelease> {
    return this.transport.jsonOnce({
      method: 'POST',
      path: path`/v1/agents/${agentId}/releases`,
      body,
      signal,
    });
  }

  addAdmin(agentId: string, userId: string, { signal }: CallOptions = {}): Promise<void> {
    return this.transport.json(
      { method: 'PUT', path: path`/v1/agents/${agentId}/admins/${userId}`, signal },
      noBody,
    );
  }

  removeAdmin(agentId: string, userId: string, { signal }: CallOptions = {}): Promise<void> {
    return this.transport.json(
      { method: 'DELETE', path: path`/v1/agents/${agentId}/admins/${userId}`, signal },
      noBody,
    );
  }
}

export class Prices {
  constructor(private readonly transport: Transport) {}

  list({ signal }: CallOptions = {}): AsyncGenerator<Price> {
    return this.transport.items({ path: '/v1/prices', signal });
  }

  /** For what is reported from now on. */
  set(model: string, body: NewPrice, { signal }: CallOptions = {}): Promise<Price> {
    return this.transport.json({ method: 'PUT', path: path`/v1/prices/${model}`, body, signal });
  }

  /** Never retried: a second attempt would not find the price. */
  remove(model: string, { signal }: CallOptions = {}): Promise<void> {
    return this.transport.jsonOnce({ method: 'DELETE', path: path`/v1/prices/${model}`, signal }, noBody);
  }
}
