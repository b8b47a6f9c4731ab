import { path } from './path.js';
import { type CallOptions, noBody, type Transport } from './transport.js';
import type {
  ApiKey,
  Credentials,
  Identity,
  IssuedApiKey,
  Login,
  NewApiKey,
  NewUser,
  PasswordChange,
  User,
} from './workspace-wire.js';

// No write here is retried: a second attempt would make a second one, or be refused because the first took effect.

export class Auth {
  constructor(private readonly transport: Transport) {}

  /** Needs no key. The token is the `key` of a client that acts as the user. */
  login(body: Credentials, { signal }: CallOptions = {}): Promise<Login> {
    return this.transport.jsonOnce({ method: 'POST', path: '/v1/auth/login', body, signal });
  }

  /** Ends the login whose token this client holds. */
  logout({ signal }: CallOptions = {}): Promise<void> {
    return this.transport.jsonOnce({ method: 'POST', path: '/v1/auth/logout', signal }, noBody);
  }

  /** Also ends the user's other logins. */
  changePassword(body: PasswordChange, { signal }: CallOptions = {}): Promise<void> {
    return this.transport.jsonOnce({ method: 'POST', path: '/v1/auth/password', body, signal }, noBody);
  }

  me({ signal }: CallOptions = {}): Promise<Identity> {
    return this.transport.json({ path: '/v1/auth/me', signal });
  }
}

export class Users {
  constructor(private readonly transport: Transport) {}

  create(body: NewUser, { signal }: CallOptions = {}): Promise<User> {
    return this.transport.jsonOnce({ method: 'POST', path: '/v1/users', body, signal });
  }

  list({ signal }: CallOptions = {}): AsyncGenerator<User> {
    return this.transport.items({ path: '/v1/users', signal });
  }

  /** Ends their logins, personal keys and memberships. */
  remove(userId: string, { signal }: CallOptions = {}): Promise<void> {
    return this.transport.jsonOnce({ method: 'DELETE', path: path`/v1/users/${userId}`, signal }, noBody);
  }
}

export class ApiKeys {
  constructor(private readonly transport: Transport) {}

  /** The only answer that holds the key itself. */
  create(body: NewApiKey, { signal }: CallOptions = {}): Promise<IssuedApiKey> {
    return this.transport.jsonOnce({ method: 'POST', path: '/v1/api-keys', body, signal });
  }

  list({ signal }: CallOptions = {}): AsyncGenerator<ApiKey> {
    return this.transport.items({ path: '/v1/api-keys', signal });
  }

  revoke(keyId: string, { signal }: CallOptions = {}): Promise<void> {
    return this.transport.jsonOnce({ method: 'DELETE', path: path`/v1/api-keys/${keyId}`, signal }, noBody);
  }
}
