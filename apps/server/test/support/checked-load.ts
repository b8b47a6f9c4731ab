import assert from 'node:assert/strict';
import { type Api, expectStatus, note, type SessionPaths } from './api.js';

const RETRY = Symbol('retry');

/**
 * Clients that write and read through whichever nodes `apis` names at the moment, and check every answer
 * against what they were told before. A node may be away or answer 503 if `isOutageAllowed`; none may be wrong.
 */
export class CheckedLoad {
  rounds = 0;
  readonly sessions: SessionPaths[] = [];
  private isStopped = false;
  private failure: unknown;
  private readonly clients: Promise<void>[];
  private calls = 0;

  constructor(
    public apis: Api[],
    private readonly isOutageAllowed = false,
  ) {
    this.clients = [1, 2].map(() => this.run().catch((error) => void (this.failure ??= error)));
  }

  /** Resolves after some more rounds. */
  async goesOn() {
    const wanted = this.rounds + 4;
    while (this.rounds < wanted && !this.failure) await new Promise((resolve) => setTimeout(resolve, 10));
    if (this.failure) throw this.failure;
  }

  async stop() {
    this.isStopped = true;
    await Promise.all(this.clients);
    if (this.failure) throw this.failure;
  }

  private async run() {
    while (!this.isStopped) {
      const post = (path: string, body: unknown, key = crypto.randomUUID()) =>
        this.call('POST', path, 201, body, key);
      const { id } = await post('/projects/default/sessions', {
        kind: this.rounds % 2 ? 'criativa' : 'consultiva',
      });
      const session = { id, v1: `/v1/sessions/${id}`, lifecycle: `/projects/default/sessions/${id}` };
      this.sessions.push(session as SessionPaths);

      const key = crypto.randomUUID();
      const append = () => post(`${session.lifecycle}/events`, [note(), note()], key);
      assert.deepEqual({ ...(await append()) }, { firstSeq: 2, lastSeq: 3 });
      await post(`${session.lifecycle}/transition`, { status: 'active' });
      const { items } = await this.call('GET', '/v1/sessions?limit=20', 200);
      const listed = items.find((each) => each.id === id);
      // One client may be held up while the other goes on past a page.
      if (listed || items.at(-1).id < id || items.length < 20) assert.equal(listed?.next_seq, 5);
      assert.deepEqual({ ...(await append()) }, { firstSeq: 2, lastSeq: 3 });
      const { status, nextSeq } = await this.call('GET', session.lifecycle, 200);
      assert.deepEqual([status, nextSeq], ['active', 5]);
      this.rounds++;
    }
  }

  private async call(method: string, path: string, status: number, body?: unknown, key?: string) {
    for (;;) {
      const api = this.apis[this.calls++ % this.apis.length];
      const sent = api.request(method, path, body, { 'idempotency-key': key });
      const answer = await (this.isOutageAllowed ? sent.catch(() => RETRY as typeof RETRY) : sent);
      if (answer !== RETRY && !(this.isOutageAllowed && answer.status === 503))
        return expectStatus(answer, status);
      if (this.failure) throw this.failure;
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  }
}
