import { NO_WORKER, useServer } from '../../../apps/server/test/support/api.js';
import { until } from '../../../apps/server/test/support/server.js';
import { sqlite } from '../../../apps/server/test/support/stores.js';
import { BlockedError, followTurn, Turnlog, waitForReceipt, waitForTurn } from '../src/index.js';
import { permission, questions, runningSession } from './manual-worker.js';
import { startProxy } from './proxy.js';
import { all } from './support.js';

const api = useServer(sqlite, NO_WORKER);
let client: Turnlog;
const proxies: { close(): void }[] = [];

beforeAll(() => {
  client = new Turnlog(api.server);
});
afterEach(() => proxies.splice(0).forEach((proxy) => proxy.close()));

const running = (body = {}) => runningSession(api.server, client, body);
const send = (id: string) => client.sessions.messages.send(id, { message: 'next' });
const control = async (id: string, name: 'pause' | 'resume' | 'terminate' | 'close') =>
  client.sessions[name](id, { expected_revision: (await client.sessions.get(id)).revision });
const resolutionsOf = async (id: string) =>
  (await all(client.sessions.events.list(id)))
    .filter(({ type }) => type === 'request.resolved')
    .map(({ payload }) => payload);

/** Starts a wait, and returns once it listens to events. `outcome` is its result or its error. */
async function listening(wait: (client: Turnlog) => Promise<unknown>) {
  const proxy = await startProxy(api.server.url);
  proxies.push(proxy);
  const outcome = wait(new Turnlog({ url: proxy.url, key: api.server.key })).catch((error) => error);
  await Promise.race([
    outcome,
    until(() => proxy.requests.some(({ headers }) => headers.accept === 'text/event-stream')),
  ]);
  return { outcome, requests: proxy.requests };
}

describe('a queued turn', () => {
  it('is blocked by a pause, while the running turn is not', async () => {
    const { id, worker } = await running();
    await send(id);
    const first = await listening((own) => waitForTurn(own, id, '1'));
    const second = await listening((own) => waitForTurn(own, id, '2'));
    await control(id, 'pause');
    expect(await second.outcome).toBeInstanceOf(BlockedError);
    expect(await second.outcome).toMatchObject({
      code: 'SESSION_PAUSED',
      session: { admission_state: 'pausing', revision: 1 },
    });

    await worker.end('1');
    await worker.release();
    expect(await first.outcome).toMatchObject({ status: 'completed' });
    await expect(waitForTurn(client, id, '2')).rejects.toMatchObject({
      session: { admission_state: 'paused' },
    });
  });

  it('is blocked until a recovery decision and a resume, unless the caller keeps waiting', async () => {
    const { id, worker } = await running();
    const { receipt_id } = await send(id);
    const patient = await listening((own) => waitForTurn(own, id, '2', { keepWaiting: true }));
    await worker.release();
    await expect(waitForReceipt(client, receipt_id)).rejects.toMatchObject({ code: 'RECOVERY_REQUIRED' });

    const decision = {
      decision: 'abandon',
      target_turn_id: '1',
      expected_revision: 0,
      reason: 'gone',
    } as const;
    await client.sessions.recoveryDecisions.create(id, decision);
    await expect(waitForTurn(client, id, '2')).rejects.toMatchObject({ code: 'SESSION_STOPPED' });

    await control(id, 'resume');
    const replayed = await listening((own) => all(followTurn(own, id, '2')));
    await worker.claim();
    await worker.start('2');
    await worker.end('2');
    expect(await patient.outcome).toMatchObject({ status: 'completed' });
    expect((await replayed.outcome).at(-1)).toMatchObject({ type: 'turn.ended' });
  });
});

describe('a request', () => {
  it('blocks its turn, the turns behind it and a close, but not a turn before it', async () => {
    const { id, worker } = await running();
    await send(id);
    await send(id);
    await worker.end('1');
    await worker.start('2');
    const behind = await listening((own) => waitForTurn(own, id, '3'));
    await worker.ask('2', permission());

    const blocked = { code: 'NEEDS_INPUT', requests: [{ request_id: '1', turn_id: '2', tool: 'Bash' }] };
    expect(await behind.outcome).toMatchObject(blocked);
    await expect(waitForTurn(client, id, '2')).rejects.toMatchObject(blocked);
    await expect(waitForReceipt(client, (await control(id, 'close')).receipt_id)).rejects.toMatchObject(
      blocked,
    );
    expect((await all(followTurn(client, id, '1'))).at(-1)).toMatchObject({ type: 'turn.ended' });
  });

  it('blocks a reader only after the events that led to it', async () => {
    const { id, worker } = await running();
    await worker.ask('1', permission());
    const types: string[] = [];
    const read = async () => {
      for await (const { type } of followTurn(client, id, '1')) types.push(type);
    };
    await expect(read()).rejects.toMatchObject({ code: 'NEEDS_INPUT' });
    expect(types).toEqual(['turn.queued', 'turn.started', 'request.opened']);
  });

  it('blocks nothing if the engine denies it at once', async () => {
    const { id, worker } = await running({ kind: 'consultiva' });
    const { outcome, requests } = await listening((own) => waitForTurn(own, id, '1'));
    await worker.ask('1', permission());
    await until(() => requests.length > 3);
    await worker.end('1');
    expect(await outcome).toMatchObject({ status: 'completed' });
  });

  it('blocks nothing once its turn is interrupted, or its session terminated', async () => {
    const [one, other] = [await running(), await running()];
    for (const { worker } of [one, other]) await worker.ask('1', permission());
    await client.sessions.interrupt(one.id, { target_turn_id: '1' });
    await control(other.id, 'terminate');
    const interrupted = await listening((own) => waitForTurn(own, one.id, '1'));
    const killed = await listening((own) => waitForTurn(own, other.id, '1'));
    await one.worker.end('1', 'interrupted');
    await other.worker.release();
    expect(await interrupted.outcome).toMatchObject({ status: 'interrupted' });
    expect(await killed.outcome).toMatchObject({ status: 'outcome_unknown' });
  });

  it('goes to the handler once, whether it opened before the wait or during it', async () => {
    const { id, worker } = await running();
    await worker.ask('1', permission());
    const answers = [{ question_id: 'q', selected_option_ids: ['b'] }];
    const onRequest = jest.fn(({ kind }) =>
      kind === 'question' ? { answers } : { action: 'deny' as const },
    );
    const { outcome } = await listening((own) => waitForTurn(own, id, '1', { onRequest }));
    await worker.ask('1', questions('q'));
    await until(async () => (await resolutionsOf(id)).length === 2);
    await worker.end('1');

    expect(await outcome).toMatchObject({ status: 'completed' });
    expect(onRequest).toHaveBeenCalledTimes(2);
    expect(await resolutionsOf(id)).toMatchObject([{ action: 'deny', cause: 'answered' }, { answers }]);
  });

  it('that someone else answers calls off the handler, which need not return', async () => {
    const { id, worker } = await running();
    await worker.ask('1', permission());
    const signals: AbortSignal[] = [];
    const ended = waitForTurn(client, id, '1', {
      onRequest: (_, { signal }) => new Promise(() => signals.push(signal)),
    });
    await until(() => signals.length);
    await client.sessions.requests.answer(id, { request_id: '1', kind: 'permission', action: 'allow' });
    await until(() => signals[0].aborted);
    await worker.end('1');
    expect(await ended).toMatchObject({ status: 'completed' });
  });

  it('fails the wait if the handler throws, or its reply does not fit', async () => {
    const { id, worker } = await running();
    await worker.ask('1', questions('q'));
    const failure = new Error('no approver');
    await expect(waitForTurn(client, id, '1', { onRequest: () => Promise.reject(failure) })).rejects.toBe(
      failure,
    );
    await expect(
      waitForTurn(client, id, '1', { onRequest: () => ({ action: 'allow' }) }),
    ).rejects.toMatchObject({
      code: 'VALIDATION_FAILED',
    });
  });

  it('is listed as it was stored', async () => {
    const { id, worker } = await running();
    const inputs = [
      '{"n":1915883588174806058,"s":"}\\"{\\\\","o":[{"p":{}}]}',
      `{"long":"${'\\n'.repeat(200_000)}"}`,
    ];
    for (const input of inputs) await worker.ask('1', permission(input));
    const lines = await client.sessions.requests.lines(id);
    expect(lines.map((line) => line.slice(line.indexOf('"input":')))).toEqual(
      inputs.map((input) => `"input":${input}}`),
    );
    expect(await all(client.sessions.requests.list(id))).toEqual(lines.map((line) => JSON.parse(line)));
  });
});

describe('waitForReceipt', () => {
  it('waits on one stream for a control', async () => {
    const { id, worker } = await running();
    const { receipt_id } = await control(id, 'pause');
    const { outcome, requests } = await listening((own) => waitForReceipt(own, receipt_id));
    await worker.end('1');
    await worker.release();
    expect(await outcome).toMatchObject({ status: 'succeeded', result: { admission_state: 'paused' } });
    expect(requests).toHaveLength(4);
  });

  it('gives a receipt that failed', async () => {
    const { id, created, worker } = await running();
    const { receipt_id } = await control(id, 'pause');
    const pause = await listening((own) => waitForReceipt(own, receipt_id));
    const message = await listening((own) => waitForReceipt(own, created.receipt_id));
    await control(id, 'resume');
    expect(await pause.outcome).toMatchObject({ status: 'failed', error: { code: 'CONTROL_SUPERSEDED' } });
    await worker.end('1', 'failed');
    expect(await message.outcome).toMatchObject({ status: 'failed', error: { code: 'TURN_FAILED' } });
  });

  it('gives at once what was done at once', async () => {
    const { id } = await running();
    await send(id);
    const cancelled = await client.sessions.turns.cancel(id, '2');
    const late = await client.sessions.interrupt(id, { target_turn_id: '2' });
    expect(await waitForReceipt(client, cancelled.receipt_id)).toMatchObject({
      result: { terminal: 'cancelled' },
    });
    expect(await waitForReceipt(client, late.receipt_id)).toMatchObject({ result: { no_op: true } });
  });

  it("stops with the caller's reason when aborted", async () => {
    const { receipt_id } = await control((await running()).id, 'close');
    const caller = new AbortController();
    const { outcome } = await listening((own) => waitForReceipt(own, receipt_id, { signal: caller.signal }));
    caller.abort('enough');
    expect(await outcome).toBe('enough');
  });
});
