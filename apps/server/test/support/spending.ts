import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Api, expectStatus, type RequestHeaders, sessionAt } from './api.js';
import { ManualWorker } from './manual-worker.js';

/** With `DIME_PRICE` for model `dime`, each token costs ten cents. */
export const dimes = (count: number) => ({ model: 'dime', input_tokens: count, output_tokens: 0 });
export const DIME_PRICE = { input_usd_per_million: '100000', output_usd_per_million: '0' };

export const put = async (api: Api, path: string, body: object = {}) =>
  expectStatus(await api.request('PUT', path, body), 200);

export async function logIn(api: Api, email: string, password: string) {
  const answer = await api.post('/v1/auth/login', { email, password }, { authorization: undefined });
  return { authorization: `Bearer ${answer.body.token}` };
}

export const logInOwner = async (api: Api) =>
  logIn(api, 'owner@localhost', (await readFile(join(api.server.dataDir, 'owner.password'), 'utf8')).trim());

export async function addUser(api: Api, name: string, role = 'member') {
  const credentials = {
    email: `${name.split('@')[0].toLowerCase()}@example.com`,
    password: 'a long enough password',
  };
  const { id } = expectStatus(await api.post('/v1/users', { ...credentials, name, role }), 201);
  return { id, login: await logIn(api, credentials.email, credentials.password) };
}

export async function addKey(api: Api, fields: object, issuer?: RequestHeaders) {
  const body = { name: 'key', scopes: ['sessions:read', 'sessions:write'], ...fields };
  return { authorization: `Bearer ${expectStatus(await api.post('/v1/api-keys', body, issuer), 201).key}` };
}

export async function addAgent(api: Api, name: string, ...releases: object[]) {
  const { id } = expectStatus(await api.post('/v1/agents', { name }), 201);
  const releaseIds: string[] = [];
  for (const release of releases)
    releaseIds.push(expectStatus(await api.post(`/v1/agents/${id}/releases`, release), 201).id);
  return { id, releaseIds };
}

export async function startAs(api: Api, caller: RequestHeaders, fields: object = {}) {
  return sessionAt(
    expectStatus(await api.post('/v1/sessions', { message: 'hello', ...fields }, caller), 201).session_id,
  );
}

/** Starts a session and runs its first turn, which ends with this report. */
export async function spendAs(
  api: Api,
  caller: RequestHeaders,
  usage: object | undefined,
  fields: object = {},
) {
  const session = await startAs(api, caller, fields);
  const lease = await new ManualWorker([api]).run(session);
  await lease.end({ usage });
  return { ...session, lease };
}
