import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Api, expectStatus, type RequestHeaders } from './api.js';

export const MEMBER_SCOPES = ['sessions:read', 'sessions:write', 'sessions:control', 'sessions:approve'];
export const SESSION_SCOPES = [...MEMBER_SCOPES, 'sessions:recover'];
export const SCOPES = [...SESSION_SCOPES, 'worker', 'audit', 'admin'];
export const PASSWORD = 'a password for tests';
export const ANONYMOUS = { authorization: undefined };

/** A client that sends a key or a login token of its own. `id` is the key's or the user's. */
export class Client extends Api {
  constructor(
    node: Api,
    readonly id: string,
    readonly secret: string,
    readonly email = '',
  ) {
    super();
    this.server = node.server;
  }

  get headers() {
    return { authorization: `Bearer ${this.secret}` };
  }

  override fetch(method: string, path: string, body?: unknown, headers?: RequestHeaders) {
    return super.fetch(method, path, body, { ...this.headers, ...headers });
  }

  /** The same caller at another node. */
  on(node: Api) {
    return new Client(node, this.id, this.secret, this.email);
  }
}

export const tryLogIn = (api: Api, email: string, password = PASSWORD, headers?: RequestHeaders) =>
  api.post('/v1/auth/login', { email, password }, { ...ANONYMOUS, ...headers });

export async function logIn(api: Api, email: string, password = PASSWORD) {
  const { token } = expectStatus(await tryLogIn(api, email, password), 200);
  const { id } = expectStatus(await api.get('/v1/auth/me', { authorization: `Bearer ${token}` }), 200);
  return new Client(api, id, token, email);
}

export async function logInOwner(api: Api) {
  const password = await readFile(join(api.server.dataDir, 'owner.password'), 'utf8');
  return logIn(api, 'owner@localhost', password.trim());
}

let userCount = 0;

export function newUser(role = 'member') {
  const name = `${role}-${++userCount}`;
  return { email: `${name}@example.com`, name, role, password: PASSWORD };
}

/** A new user, logged in. */
export async function addUser(api: Api, role = 'member') {
  const user = newUser(role);
  expectStatus(await api.post('/v1/users', user), 201);
  return logIn(api, user.email);
}

/** Personal, unless `fields` say otherwise. */
export async function issueKey(issuer: Api, scopes: readonly string[], fields: object = {}) {
  const { id, key } = expectStatus(
    await issuer.post('/v1/api-keys', { name: 'key', scopes, ...fields }),
    201,
  );
  return new Client(issuer, id, key);
}

export const issueServiceKey = (issuer: Api, scopes: readonly string[], fields: object = {}) =>
  issueKey(issuer, scopes, { kind: 'service', ...fields });

/** A PUT or a DELETE that must succeed with no body. */
export async function put(api: Api, path: string) {
  expectStatus(await api.request('PUT', path), 204);
}

export async function remove(api: Api, path: string) {
  expectStatus(await api.request('DELETE', path), 204);
}

export const memberPath = (projectId: string, { id }: Client) => `/projects/${projectId}/members/${id}`;

/** An agent with one release, and these admins. */
export async function addAgent(api: Api, ...admins: Client[]) {
  const { id } = expectStatus(await api.post('/v1/agents', { name: 'Agent' }), 201);
  const release = expectStatus(await api.post(`/v1/agents/${id}/releases`, {}), 201);
  for (const admin of admins) await put(api, `/v1/agents/${id}/admins/${admin.id}`);
  return { id: id as string, releaseId: release.id as string };
}
