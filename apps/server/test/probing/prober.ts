import { inspect } from 'node:util';
import fc from 'fast-check';
import type { Api } from '../support/api.js';
import { until } from '../support/server.js';
import { answerFaults } from './answer-faults.js';
import type { Operation } from './document.js';
import { type Draft, draftsOf, fill } from './drafts.js';
import { encode } from './encoding.js';
import { mutate, type Mutation, mutationsOf } from './mutations.js';
import { PRECONDITIONS, resetSettings, Scene, SCRIPTS, type Users } from './scenes.js';
import { exchange } from './wire.js';

const SCENE_NAMES = Object.keys(SCRIPTS);
/** The hardest operation takes about one generated request in twenty. */
const MAX_TRIES_FOR_SUCCESS = 500;
const LOCKS_OUT = /^(?:DELETE \/v1\/users\/|POST \/v1\/auth\/(?:logout|password))/;

/** Sends generated requests to one server, one at a time, and throws at the first fault. */
export class Prober {
  private readonly scenes = new Map<string, Scene>();
  private readonly users: Users = new Map();

  constructor(
    private readonly api: Api,
    private readonly maxTries = MAX_TRIES_FOR_SUCCESS,
  ) {}

  async probe(operation: Operation, seed: number, numRuns: number) {
    await resetSettings(this.api);
    const drafts = fc.noBias(draftsOf(operation));
    const success = await this.findSuccess(operation, drafts, seed);
    // Mutations get furthest from a request that is known to work.
    const property = fc.asyncProperty(
      fc.oneof(fc.constant(success.sceneName), fc.constantFrom(...SCENE_NAMES)),
      fc.oneof(fc.constant(success.draft), drafts, drafts),
      fc.array(mutationsOf(operation), { maxLength: 2 }),
      async (...request) => void (await this.send(operation, ...request)),
    );
    // A request can change the server, so a smaller one that fails afterwards would prove nothing.
    const { failed, errorInstance } = await fc.check(property, {
      seed,
      numRuns,
      endOnFailure: true,
      unbiased: true,
    });
    if (failed) throw errorInstance;
  }

  private async findSuccess(operation: Operation, drafts: fc.Arbitrary<Draft>, seed: number) {
    const statuses = new Set<number>();
    for (let attempt = 0; attempt < this.maxTries; attempt++) {
      const [draft] = fc.sample(drafts, { seed: seed * this.maxTries + attempt, numRuns: 1 });
      for (const sceneName of SCENE_NAMES) {
        const status = await this.send(operation, sceneName, draft, []);
        if (status < 300) return { sceneName, draft };
        statuses.add(status);
        if (status === 400) break;
      }
    }
    throw new Error(`It never got a 2xx, only ${[...statuses]}. Does REAL_VALUES lack an id that it takes?`);
  }

  private async send(operation: Operation, sceneName: string, planned: Draft, mutations: Mutation[]) {
    const scene = this.scenes.get(sceneName) ?? new Scene(this.api, SCRIPTS[sceneName], this.users);
    this.scenes.set(sceneName, scene);
    const draft: Draft = await fill(planned, scene);
    draft.header.authorization = `Bearer ${await scene.secret()}`;
    for (const mutation of mutations) mutate(draft, mutation);
    const request = encode(operation, draft);
    await PRECONDITIONS[operation.route]?.(this.api);

    const before = await this.logEnd();
    const failure = (faults: string[], answer?: object) => {
      const sent = { ...request, body: request.body?.toString() };
      return new Error(
        `${faults.join('; ')}\n${inspect({ sceneName, sent, answer }, { maxStringLength: 600 })}`,
      );
    };
    const answer = await exchange(this.api.server.url, request).catch((error) => {
      throw failure([error.message]);
    });
    const faults = answerFaults(operation, answer);
    const isRefused = answer.status >= 400 && answer.status < 500;
    if (isRefused && (await this.hasCallerWrittenSince(before))) faults.push('the refused request wrote');
    if (faults.length > 0) throw failure(faults, answer);

    if (!isRefused && operation.method !== 'GET') {
      this.scenes.delete(sceneName);
      // A password is slow to hash, so a user plays in many scenes, until a request locks them out.
      if (LOCKS_OUT.test(operation.route)) this.users.delete(scene.role);
    }
    return answer.status;
  }

  async logEnd() {
    const headers = { authorization: `Bearer ${this.api.server.key}` };
    const { text } = await exchange(this.api.server.url, { method: 'GET', path: '/v1/projections', headers });
    return Number(JSON.parse(text).log_end);
  }

  /** Timers and catalog changes write at any time, but in the name of the system. */
  async hasCallerWrittenSince(position: number) {
    const written = await until(async () => {
      const end = await this.logEnd();
      if (end === position) return [];
      const events = (await this.api.get('/v1/audit/export')).text.split('\n').slice(0, -2);
      return end === (await this.logEnd()) && events.slice(position - end);
    });
    return (written as string[]).some((line) => JSON.parse(line).by !== 'system');
  }
}
