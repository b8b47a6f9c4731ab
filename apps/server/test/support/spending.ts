import { type Api, expectStatus } from './api.js';
import { ManualWorker } from './manual-worker.js';

/** With `DIME_PRICE` for model `dime`, each token costs ten cents. */
export const dimes = (count: number) => ({ model: 'dime', input_tokens: count, output_tokens: 0 });
export const DIME_PRICE = { input_usd_per_million: '100000', output_usd_per_million: '0' };

export const save = async (api: Api, path: string, body: object = {}) =>
  expectStatus(await api.request('PUT', path, body), 200);

export async function releaseAgent(api: Api, name: string, ...releases: object[]) {
  const { id } = expectStatus(await api.post('/v1/agents', { name }), 201);
  const releaseIds: string[] = [];
  for (const release of releases)
    releaseIds.push(expectStatus(await api.post(`/v1/agents/${id}/releases`, release), 201).id);
  return { id, releaseIds };
}

/** Starts a session and runs its first turn, which ends with this report. */
export async function spendAs(
  api: Api,
  starter: Api,
  usage: object | undefined,
  fields: Record<string, unknown> = {},
  message = 'hello',
) {
  const session = await starter.startSession(message, fields);
  const lease = await new ManualWorker([api]).run(session);
  await lease.end({ usage });
  return { ...session, lease };
}
