import {
  expectRefusal,
  expectStatus,
  expectUnchanged,
  note,
  range,
  UNKNOWN_ID,
  useServer,
} from './support/api.js';
import { expectIntactChain } from './support/chain.js';
import { HELD_STILL, HeldLease, ManualWorker, PERMISSION, USAGE } from './support/manual-worker.js';
import { useNodes } from './support/nodes.js';
import { anyStore, describeEachSharedStore, stores } from './support/stores.js';

const ALLOW = { request_id: '1', kind: 'permission', action: 'allow' };
const toolUse = (id: string) => ({ type: 'tool_use', payload: { id, name: 'Bash', input: {} } });

describe.each(stores)('the worker protocol on $name', (store) => {
  const api = useServer(store, HELD_STILL);
  const worker = new ManualWorker([api]);

  async function running() {
    const session = await api.startSession();
    return { ...session, lease: await worker.run(session) };
  }
  const claimedIds = async (fields) =>
    (await worker.claims(fields)).items.map(({ session_id }) => session_id);
  const typesOf = async (session, count) => (await api.events(session)).slice(-count).map(({ type }) => type);

  describe('a claim', () => {
    beforeEach(() => worker.claims({ max: 1000 }));

    it('takes the oldest first, only of its profiles, and starts no turn', async () => {
      const sessions = [
        await api.openSession(),
        await api.openSession(),
        await api.openSession(),
      ].toReversed();
      for (const session of sessions) await api.send(session, 'hello');

      expect(await worker.claims({ profiles: ['other'] })).toEqual({ items: [], waiting: 0 });
      expect(await worker.claims({ max: 0 })).toEqual({ items: [], waiting: 3 });
      expect((await worker.claims()).items).toEqual([
        {
          session_id: sessions[0].id,
          epoch: 1,
          profile_id: 'fake',
          model: null,
          repository: null,
          kind: 'criativa',
          technical: false,
          trace_parent: null,
          lease_seconds: 3600,
          checkpoint: null,
        },
      ]);
      expect(await claimedIds({ max: 5 })).toEqual([sessions[1].id, sessions[2].id]);
      expect(await api.read(`${sessions[0].v1}/turns/1`)).toMatchObject({
        status: 'queued',
        started_at: null,
      });
    });

    it('puts a session with a long queue behind one that waited during its turn', async () => {
      const busy = await running();
      await api.send(busy, 'second');
      const other = await api.startSession();
      await busy.lease.end();
      await busy.lease.release();
      expect(await claimedIds({ max: 2 })).toEqual([other.id, busy.id]);
    });

    it('waits for a session, and with max 0 only hears of it', async () => {
      const full = worker.claims({ max: 0, wait: 300 });
      const first = await api.startSession();
      expect(await full).toEqual({ items: [], waiting: 1 });
      expect(await claimedIds({})).toEqual([first.id]);

      const waiting = claimedIds({ wait: 300 });
      const second = await api.startSession();
      expect(await waiting).toEqual([second.id]);
    });

    it('never gives one session to two workers', async () => {
      const sessions = await Promise.all(range(1, 6).map(() => api.startSession()));
      const claimed = await Promise.all(range(1, 4).map(() => claimedIds({ max: 6 })));
      expect(claimed.flat().toSorted()).toEqual(sessions.map(({ id }) => id).toSorted());
    });
  });

  it('fences a lease that has ended, on every route and in heartbeats', async () => {
    const session = await running();
    await session.lease.release();
    await api.control(session, 'recovery-decisions', {
      decision: 'abandon',
      reason: 'checked',
      target_turn_id: '1',
    });
    await api.control(session, 'resume');
    await api.send(session, 'second');
    const current = await worker.run(session, '2');
    const future = new HeldLease(worker, { ...current.ref, epoch: 3 });
    const nowhere = new HeldLease(worker, { session_id: UNKNOWN_ID, epoch: 1 });
    expect(current.ref.epoch).toBe(2);

    await expectUnchanged(api, session, async () => {
      // Its own release, sent again, is the one call that still succeeds.
      for (const call of [...session.lease.everyCall().slice(0, -1), ...future.everyCall()])
        expectRefusal(await worker.request(...call), 409, 'LEASE_LOST');
      await session.lease.release();
      expect(await worker.heartbeat(session.lease, current, future, nowhere)).toEqual([
        session.lease.ref,
        future.ref,
        nowhere.ref,
      ]);
    });
    for (const call of nowhere.everyCall()) expectRefusal(await worker.request(...call), 404, 'NOT_FOUND');
  });

  it('stores each call once however often it is sent, and answers it alike', async () => {
    const session = await api.startSession('hello');
    const lease = await worker.claim(session);
    for (const [route, body, answer] of [
      ['turns/1/start', undefined, { message: 'hello' }],
      ['turns/1/events?batch=1', [note(), toolUse('a')]],
      ['turns/1/usage?batch=2', USAGE],
      ['turns/1/requests?batch=3', PERMISSION, { request_id: '1' }],
      ['turns/1/end', { status: 'completed', usage: USAGE }],
      ['turns/1/events?batch=1', [note(), toolUse('a')]],
      ['release'],
    ] as const) {
      const send = async () =>
        expect(expectStatus(await lease.post(route, body), answer ? 200 : 204)).toEqual(answer);
      await Promise.all([send(), send()]);
      await expectUnchanged(api, session, send);
    }

    const bySystem = { by: 'system', actor: { kind: 'system' } };
    expect((await api.events(session)).slice(4)).toMatchObject([
      { type: 'turn.started' },
      { type: 'note', turnId: '1', actor: { kind: 'agent', id: 'fake' } },
      { type: 'execution.activated', ...bySystem },
      { type: 'tool_use' },
      { type: 'usage.reported' },
      { type: 'request.opened' },
      { type: 'usage.reported' },
      { type: 'checkpoint.committed' },
      { type: 'request.resolved', ...bySystem },
      { type: 'tool_result', ...bySystem, payload: { tool_use_id: 'a', is_error: true } },
      { type: 'turn.ended', payload: { status: 'completed' } },
      { type: 'lease.released' },
    ]);
    expect(await api.read(`${session.v1}/usage`)).toMatchObject({
      cost: { amount_usd: '0.000126', complete: true },
      token_count: 10,
    });
  });

  it('wakes a poll for orders with each new one, and with the loss of the lease', async () => {
    const session = await running();
    const { lease } = session;
    let order = await lease.order();
    for (const [act, action] of [
      [() => api.accepted(`${session.v1}/interrupt`, { target_turn_id: '1' }), 'stop_turn'],
      [() => lease.end({ status: 'interrupted' }), 'idle'],
      [() => api.send(session, 'second'), 'run_turn'],
      [() => api.control(session, 'pause'), 'release'],
      [() => api.control(session, 'terminate'), 'kill'],
    ] as const) {
      [order] = await Promise.all([lease.order(order), act()]);
      expect(order.action).toBe(action);
    }
    const poll = worker.request('GET', `${lease.path}/order?wait=300&known=${order.tag}`);
    await api.transition(session, 'closed_abnormally');
    expectRefusal(await poll, 409, 'LEASE_LOST');
  });

  it("shows a permission's input digit for digit, and wakes the poll for its answer", async () => {
    const session = await running();
    const input = String.raw`{"id":1915883588174806058,"x":1.0,"__proto__":{"input":"\u0000\ud800"}}`;
    await session.lease.ask(`{ "input": ${input}, "kind": "permission", "tool": "Pay" }`);
    expect((await api.get(`${session.v1}/pending-requests`)).text).toContain(`"input":${input}`);
    expect((await api.lines(session)).at(-1)).toContain(`"input":${input}`);

    expect(await session.lease.resolution('1')).toBeNull();
    const poll = session.lease.resolution('1', 300);
    await api.accepted(`${session.v1}/answers`, ALLOW);
    expect(await poll).toMatchObject({ request_id: '1', action: 'allow' });
    expectRefusal(await worker.request('GET', `${session.lease.path}/requests/2?wait=300`), 404, 'NOT_FOUND');
  });

  it('shows the input that was checked, when a body has two', async () => {
    const session = await running();
    await session.lease.ask('{"input":{"n":1},"kind":"permission","tool":"Pay","input":{"n":2}}');
    expect((await api.read(`${session.v1}/pending-requests`)).items[0].input).toEqual({ n: 2 });
  });

  it('hands the last checkpoint to the next worker as it was written, and counts batches afresh', async () => {
    const session = await running();
    const state = 'é\u0000\ud800"';
    await session.lease.write(note());
    await session.lease.end({ checkpoint_state: 'first' });
    await api.send(session, 'second');
    await session.lease.start('2');
    await session.lease.end({ status: 'failed', reason: 'broke', checkpoint_state: state });
    await session.lease.release();
    await api.send(session, 'third');

    const next = await worker.run(session, '3');
    expect(next.granted.checkpoint).toEqual({ revision: 1, seq: 11, state, manifest: null });
    await next.write(note());
    expect(await typesOf(session, 2)).toEqual(['turn.started', 'note']);
    expect(await api.read(`${session.v1}/turns/2`)).toMatchObject({
      status: 'failed',
      terminal_reason: 'broke',
    });
  });

  it('ends a turn that has as much open as the caps allow', async () => {
    const session = await running();
    const nuls = (count) => '\u0000'.repeat(count);
    await session.lease.write(...range(1, 256).map((n) => toolUse(String(n).padEnd(256, nuls(1)))));
    for (const _ of range(1, 32)) await session.lease.ask();
    await Promise.all(
      range(1, 32).map(() => api.accepted(`${session.v1}/interrupt`, { target_turn_id: '1' })),
    );
    expectRefusal(
      await session.lease.post('turns/1/events?batch=34', [toolUse('more')]),
      409,
      'TOO_MANY_OPEN_TOOL_CALLS',
    );
    expectRefusal(
      await session.lease.post('turns/1/requests?batch=34', PERMISSION),
      409,
      'TOO_MANY_OPEN_REQUESTS',
    );

    await session.lease.end({
      status: 'interrupted',
      usage: { ...USAGE, model: nuls(200) },
      checkpoint_state: nuls(64 * 1024),
    });
    expect(await typesOf(session, 257)).toEqual([...Array(256).fill('tool_result'), 'turn.ended']);
  });

  if (anyStore.includes(store))
    it('tries a failed restore three times, and then does as a person decides', async () => {
      const decisions = { start_fresh: null, retry_restore: { revision: 0, state: 'kept' } };
      const cases = [];
      for (const [decision, checkpoint] of Object.entries(decisions)) {
        const session = await running();
        await session.lease.end({ checkpoint_state: 'kept' });
        await session.lease.release();
        await api.control(session, 'pause');
        cases.push({ session, decision, checkpoint, resume: '' });
      }
      for (const each of cases) each.resume = await api.control(each.session, 'resume');

      // Both at once, so that they wait out the backoff together.
      for (let failures = 0; failures < 3 * cases.length;) {
        for (const granted of (await worker.claims({ max: 1000, wait: 300 })).items) {
          await new HeldLease(worker, granted).release({ code: 'RESTORE_FAILED', reason: 'no disk' });
          expect((await api.read(`/v1/sessions/${granted.session_id}`)).attention).toEqual({
            code: 'RESTORE_FAILED',
            reason: 'no disk',
          });
          failures++;
        }
      }

      for (const { session, decision, checkpoint, resume } of cases) {
        expect(await api.read(session.v1)).toMatchObject({
          status: 'failed',
          admission_state: 'recovery_required',
        });
        expect((await api.read(resume)).error.code).toBe('CONTROL_SUPERSEDED');
        await api.control(session, 'recovery-decisions', { decision, reason: 'checked' });
        await api.send(session, 'second');
        expect((await worker.claim(session)).granted).toMatchObject({ epoch: 5, checkpoint });
      }
    });

  describe('bad input', () => {
    let session;
    beforeAll(async () => {
      session = await running();
    });
    const claim = { worker_id: 'w', profiles: ['fake'] };
    const question = { question_id: 'q', prompt: 'Which?', options: [], multi_select: false };
    const INVALID = [400, 'VALIDATION_FAILED'] as const;

    it.each([
      ['/v1/worker/claims', 'worker_id', { profiles: ['fake'] }, ...INVALID],
      ['/v1/worker/claims', 'profiles', { ...claim, profiles: [] }, ...INVALID],
      ['/v1/worker/claims', 'profiles', { ...claim, profiles: ['\u0000'] }, ...INVALID],
      ['/v1/worker/claims', 'max', { ...claim, max: 1001 }, ...INVALID],
      ['/v1/worker/claims', 'wait', { ...claim, wait: -1 }, ...INVALID],
      ['/v1/worker/heartbeats', 'leases[0].epoch', { leases: [{ session_id: UNKNOWN_ID }] }, ...INVALID],
      ['turns/1/events', 'batch', [note()], ...INVALID],
      ['turns/1/events?batch=0', 'batch', [note()], ...INVALID],
      ['turns/1/events?batch=2', 'batch', [note()], ...INVALID],
      ['turns/1/events?batch=1', '', [], ...INVALID],
      [
        'turns/1/events?batch=1',
        'turn.ended',
        [note(), { type: 'turn.ended', payload: {} }],
        400,
        'RESERVED_EVENT_TYPE',
      ],
      ['turns/2/events?batch=1', '2', [note()], 409, 'TURN_NOT_RUNNING'],
      ['turns/1/usage?batch=1', 'input_tokens', { ...USAGE, input_tokens: 0.5 }, ...INVALID],
      ['turns/1/requests?batch=1', '', '{"kind":', 400, 'INVALID_JSON'],
      ['turns/1/requests?batch=1', 'input', { ...PERMISSION, input: [] }, ...INVALID],
      ['turns/1/requests?batch=1', 'input', { ...PERMISSION, input: null }, ...INVALID],
      [
        'turns/1/requests?batch=1',
        'input',
        { ...PERMISSION, input: { text: 'x'.repeat(512 * 1024) } },
        413,
        'PAYLOAD_TOO_LARGE',
      ],
      ['turns/1/requests?batch=1', 'tool', { ...PERMISSION, tool: undefined }, ...INVALID],
      [
        'turns/1/requests?batch=1',
        'questions',
        { kind: 'question', questions: [question, question] },
        ...INVALID,
      ],
      ['turns/1/end', 'status', { status: 'outcome_unknown' }, ...INVALID],
      ['turns/1/end', 'usage', { status: 'completed', usage: [] }, ...INVALID],
      [
        'turns/1/end',
        'checkpoint_state',
        { status: 'completed', checkpoint_state: 'é'.repeat(32 * 1024 + 1) },
        413,
        'PAYLOAD_TOO_LARGE',
      ],
      ['turns/2/end', '2', { status: 'completed' }, 409, 'TURN_NOT_RUNNING'],
      ['release', 'failure.code', { failure: { code: 'OTHER', reason: '' } }, ...INVALID],
    ])('to %s is refused, naming %j (%#)', (route, field, body, status, code) =>
      expectUnchanged(api, session, async () => {
        const answer = await (route.startsWith('/')
          ? api.post(route, body)
          : session.lease.post(route, body));
        expectRefusal(answer, status, code, field);
      }),
    );

    it('in the place of a session id names a lease that is lost', async () => {
      const leases = ['nothing', '../workspace', '$all', 'é'].map(
        (session_id) => new HeldLease(worker, { session_id, epoch: 2 ** 40 }),
      );
      expect(await worker.heartbeat(...leases)).toEqual(leases.map(({ ref }) => ref));
    });
  });
});

describeEachSharedStore('a worker whose calls alternate between two nodes on $name', (store) => {
  const nodes = useNodes(store, HELD_STILL);
  const [a, b] = nodes;
  const worker = new ManualWorker(nodes);

  it('runs a session through its whole life', async () => {
    const session = await b.startSession();
    const lease = await worker.run(session);
    for (const n of range(1, 2)) await lease.write(note({ n }));
    await expectUnchanged(a, session, async () => {
      for (const _ of nodes) expectStatus(await lease.post('turns/1/events?batch=2', [note()]), 204);
      for (const _ of nodes) expect(await worker.heartbeat(lease)).toEqual([]);
    });

    // Each poll is open on both nodes, so one of the two is woken by the other node's write.
    await lease.ask();
    const resolutions = Promise.all(nodes.map(() => lease.resolution('1', 300)));
    await a.accepted(`${session.v1}/answers`, ALLOW);
    expect(await resolutions).toMatchObject([{ action: 'allow' }, { action: 'allow' }]);
    const known = await lease.order();
    const orders = Promise.all(nodes.map(() => lease.order(known)));
    const interrupt = await b.accepted(`${session.v1}/interrupt`, { target_turn_id: '1' });
    expect(await orders).toMatchObject([{ action: 'stop_turn' }, { action: 'stop_turn' }]);

    await lease.end({ status: 'interrupted', checkpoint_state: 'so far' });
    await a.control(session, 'pause');
    await lease.release();
    await b.control(session, 'resume');
    const next = await worker.claim(session);
    expect(next.granted).toMatchObject({ epoch: 2, checkpoint: { state: 'so far' } });
    for (const _ of nodes) expectRefusal(await lease.post('ready'), 409, 'LEASE_LOST');
    await next.ready();
    const close = await a.control(session, 'close');
    await next.release();

    for (const node of nodes) {
      expect(await node.read(session.v1)).toMatchObject({ admission_state: 'closed', revision: 3 });
      for (const receipt of [interrupt, close]) expect((await node.read(receipt)).status).toBe('succeeded');
    }
    expectIntactChain(await a.lines(session));
  });
});
