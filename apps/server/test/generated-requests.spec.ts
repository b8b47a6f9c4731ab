import { Turnlog } from '@turnlog/sdk';
import { answerFaults } from './probing/answer-faults.js';
import { type Operation, operationsOf } from './probing/document.js';
import { Prober } from './probing/prober.js';
import { exchange } from './probing/wire.js';
import { UNKNOWN_ID, useServer } from './support/api.js';
import { HELD_STILL } from './support/manual-worker.js';
import { readModelStores, sqlite } from './support/stores.js';

const SEED = Number(process.env.TURNLOG_TEST_SEED ?? 1);

const takesInput = ({ parameters, requestBody }: Operation) =>
  parameters.length > 0 || requestBody !== undefined;

/** Users and keys are in no read model. */
const reachesSql = (operation: Operation) => takesInput(operation) && !operation.tags.includes('Access');

describe.each(readModelStores)(
  `requests generated from the OpenAPI document with seed ${SEED}, on $name`,
  (store) => {
    const api = useServer(store, HELD_STILL);
    const runs = Number(process.env.TURNLOG_TEST_RUNS ?? (store === sqlite ? 12 : 3));
    let operations: Operation[];
    beforeAll(async () => {
      operations = operationsOf(await api.read('/openapi.json'));
    });

    it(
      'reach a 2xx on each operation, get only documented answers, and write nothing when refused',
      async () => {
        const prober = new Prober(api);
        const probed = store === sqlite ? operations : operations.filter(reachesSql);
        const faults: string[] = [];
        for (const [index, operation] of probed.entries()) {
          // A seed of its own, or all operations would meet the same few mutations.
          await prober
            .probe(operation, SEED * 1000 + index, takesInput(operation) ? runs : Math.ceil(runs / 5))
            .catch((error) => faults.push(`${operation.route}: ${error.message}`));
        }
        expect(probed.length).toBeGreaterThan(50);
        expect(faults.join('\n\n')).toBe('');

        const { url, key } = api.server;
        expect((await new Turnlog({ url, key }).projections.check()).differences).toEqual([]);
      },
      240_000 + runs * 10_000,
    );

    if (store !== sqlite) return;

    describe('the checker', () => {
      const route = 'GET /v1/sessions/{id}';
      const operation = () => operations.find((each) => each.route === route)!;
      const get = (id: string) =>
        exchange(api.server.url, {
          method: 'GET',
          path: `/v1/sessions/${id}`,
          headers: { authorization: `Bearer ${api.server.key}` },
        });

      it.each([
        ['an undocumented member', '{', '{"secret":1,', 'additional properties'],
        ['a missing member', '"attention":null,', '', "required property 'attention'"],
        ['a wrong type', '"revision":0', '"revision":"0"', 'must be integer'],
        ['a null that is not allowed', '"revision":0', '"revision":null', 'must be integer'],
        ['an unknown state', '"idle"', '"asleep"', 'allowed values'],
        ['a time that is none', '"created_at":"', '"created_at":"on ', 'date-time'],
        [
          'an undocumented member deeper down',
          '"attention":null',
          '"attention":{"code":"WORKER_LOST","reason":null,"secret":1}',
          'body/attention must NOT have additional',
        ],
      ])('rejects %s', async (_, real, doctored, fault) => {
        const answer = await get((await api.openSession()).id);
        expect(answerFaults(operation(), answer)).toEqual([]);
        expect(answerFaults(operation(), { ...answer, text: answer.text.replace(real, doctored) })).toEqual([
          expect.stringContaining(fault),
        ]);
      });

      it.each([
        [{ status: 500 }, 'the server failed'],
        [{ status: 201 }, 'status 201 is not documented'],
        [{ status: 409 }, 'NOT_FOUND does not go with 409'],
        [{ status: 429 }, 'Retry-After is missing'],
        [{ headers: { 'content-type': 'text/html' } }, '"text/html" has no schema'],
        [{ text: '{"statusCode":404,"code":"NOT_FOUND","message":"No."}' }, "required property 'error'"],
      ])('rejects a 404 changed by %j', async (change, fault) => {
        const answer = await get(UNKNOWN_ID);
        expect(answerFaults(operation(), answer)).toEqual([]);
        expect(answerFaults(operation(), { ...answer, ...change })).toContainEqual(
          expect.stringContaining(fault),
        );
      });

      it('rejects a success whose body has no schema', async () => {
        const answer = await get((await api.openSession()).id);
        expect(answerFaults({ ...operation(), responses: { 200: {} } }, answer)).toEqual([
          'the body is not documented',
        ]);
      });

      it('sees a write', async () => {
        const prober = new Prober(api);
        const before = await prober.logEnd();
        expect(await prober.hasCallerWrittenSince(before)).toBe(false);
        await api.createProject();
        expect(await prober.hasCallerWrittenSince(before)).toBe(true);
      });

      it('rejects an operation that never succeeds', async () => {
        const missing = { ...operation(), path: '/v1/missing', parameters: [] };
        await expect(new Prober(api, 1).probe(missing, SEED, 1)).rejects.toThrow('never got a 2xx, only 404');
      });
    });
  },
);
