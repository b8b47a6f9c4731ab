import { randomUUID } from 'node:crypto';
import { EsdbDouble } from './double.js';

const realUrl = process.env.TURNLOG_TEST_ESDB_URL;

export const withParameter = (url: string, parameter: string) =>
  `${url}${url.includes('?') ? '&' : '?'}${parameter}`;

/** An empty log: on the server that `TURNLOG_TEST_ESDB_URL` names, or else on a double of its own. */
export async function createEsdbLog() {
  const double = realUrl ? undefined : await EsdbDouble.start();
  const serverUrl = realUrl || double!.url;
  const prefix = `test_${randomUUID().replaceAll('-', '')}`;
  return {
    url: withParameter(serverUrl, `streamPrefix=${prefix}`),
    serverUrl,
    /** What the server calls one of the log's streams. */
    nameOf: (stream: string) => `${prefix}.${stream}`,
    destroy: async () => double?.down(),
  };
}
