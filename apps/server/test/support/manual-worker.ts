import { type Api, expectStatus, NO_WORKER, note, type RequestHeaders, type SessionPaths } from './api.js';
import { until } from './server.js';

/** No worker but the test, and no lease that runs out while the test holds a state still. */
export const HELD_STILL = { ...NO_WORKER, env: { TURNLOG_LEASE_SECONDS: '3600' } };

export const PERMISSION = { kind: 'permission', tool: 'Bash', input: { command: 'ls' } };
export const USAGE = { model: 'fake', input_tokens: 1, output_tokens: 4 };

/** The test as a worker, over the raw protocol. With several nodes, each call goes to the next. */
export class ManualWorker {
  private calls = 0;

  constructor(
    private readonly nodes: readonly Api[],
    private readonly headers?: RequestHeaders,
  ) {}

  request(method: string, path: string, body?: unknown) {
    return this.nodes[this.calls++ % this.nodes.length].request(method, path, body, this.headers);
  }

  async claims(fields: object = {}) {
    const body = { worker_id: 'manual', profiles: ['fake'], ...fields };
    return expectStatus(await this.request('POST', '/v1/worker/claims', body), 200);
  }

  /** A claim cannot name its session, so this also takes whatever earlier tests left waiting. */
  async claim({ id }: SessionPaths) {
    const granted = await until(async () =>
      (await this.claims({ max: 1000, wait: 1 })).items.find(({ session_id }) => session_id === id),
    );
    return new HeldLease(this, granted);
  }

  async run(session: SessionPaths, turnId = '1') {
    const lease = await this.claim(session);
    await lease.start(turnId);
    return lease;
  }

  /** Gives the leases that are lost. */
  async heartbeat(...leases: HeldLease[]) {
    const body = { leases: leases.map(({ ref }) => ref) };
    return expectStatus(await this.request('POST', '/v1/worker/heartbeats', body), 200).lost;
  }
}

/** Its methods are calls that must succeed, but for `post`. */
export class HeldLease {
  readonly ref: { session_id: string; epoch: number };
  readonly path: string;
  private turnId = '1';
  private batch = 0;

  constructor(
    readonly worker: ManualWorker,
    readonly granted: any,
  ) {
    this.ref = { session_id: granted.session_id, epoch: granted.epoch };
    this.path = `/v1/worker/sessions/${granted.session_id}/leases/${granted.epoch}`;
  }

  post(route: string, body?: unknown) {
    return this.worker.request('POST', `${this.path}/${route}`, body);
  }

  private async read(route: string) {
    return expectStatus(await this.worker.request('GET', `${this.path}/${route}`), 200);
  }

  /** With the order that is known, it waits for longer than a test may take. */
  order(known?: { tag: string }) {
    return this.read(known ? `order?wait=300&known=${encodeURIComponent(known.tag)}` : 'order');
  }

  async resolution(requestId: string, wait = 0) {
    return (await this.read(`requests/${requestId}?wait=${wait}`)).resolution;
  }

  async ready() {
    expectStatus(await this.post('ready'), 204);
  }

  async start(turnId = '1') {
    this.turnId = turnId;
    return expectStatus(await this.post(`turns/${turnId}/start`), 200).message;
  }

  async write(...events: object[]) {
    expectStatus(await this.post(`turns/${this.turnId}/events?batch=${++this.batch}`, events), 204);
  }

  async ask(request: unknown = PERMISSION): Promise<string> {
    return expectStatus(await this.post(`turns/${this.turnId}/requests?batch=${++this.batch}`, request), 200)
      .request_id;
  }

  async end(fields: object = {}) {
    expectStatus(await this.post(`turns/${this.turnId}/end`, { status: 'completed', ...fields }), 204);
  }

  async release(failure?: object) {
    expectStatus(await this.post('release', failure && { failure }), 204);
  }

  /** A well-formed request for each route under the lease. */
  everyCall(): [method: string, path: string, body?: unknown][] {
    const turn = `${this.path}/turns/${this.turnId}`;
    const batch = `batch=${this.batch + 1}`;
    return [
      ['GET', `${this.path}/order`],
      ['GET', `${this.path}/requests/1`],
      ['POST', `${this.path}/ready`],
      ['POST', `${turn}/start`],
      ['POST', `${turn}/events?${batch}`, [note()]],
      ['POST', `${turn}/usage?${batch}`, USAGE],
      ['POST', `${turn}/requests?${batch}`, PERMISSION],
      ['POST', `${turn}/end`, { status: 'completed' }],
      ['POST', `${this.path}/release`],
    ];
  }
}
