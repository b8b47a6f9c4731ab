import {
  expectRefusal,
  expectStatus,
  expectUnchanged,
  sessionAt,
  TIMESTAMP,
  UNKNOWN_ID,
  useServer,
} from './support/api.js';
import { HELD_STILL, ManualWorker, PERMISSION } from './support/manual-worker.js';
import { readModelStores } from './support/stores.js';

const [PAUSED, RESUMING, STOPPED, RECOVERY, CLOSING, CLOSED] = [
  'SESSION_PAUSED',
  'SESSION_RESUMING',
  'SESSION_STOPPED',
  'RECOVERY_REQUIRED',
  'SESSION_CLOSING',
  'SESSION_CLOSED',
];
const COLUMNS = ['messages', 'pause', 'resume', 'terminate', 'close'];
const TABLE = {
  active: ['active', 'pausing', 'SESSION_NOT_PAUSED', 'stopping', 'closing'],
  pausing: [PAUSED, PAUSED, 'active', 'stopping', PAUSED],
  paused: [PAUSED, PAUSED, 'resuming', 'stopped', 'closed'],
  resuming: [RESUMING, RESUMING, RESUMING, 'stopping', RESUMING],
  stopping: [STOPPED, STOPPED, STOPPED, STOPPED, STOPPED],
  stopped: [STOPPED, STOPPED, 'resuming', STOPPED, 'closed'],
  recovery_required: [RECOVERY, RECOVERY, RECOVERY, RECOVERY, RECOVERY],
  closing: [CLOSING, CLOSING, CLOSING, 'closed', CLOSING],
  closed: [CLOSED, CLOSED, CLOSED, CLOSED, CLOSED],
};

/** From a running turn to each state. */
const STEPS = {
  active: [],
  pausing: ['pause'],
  paused: ['end', 'release', 'pause'],
  resuming: ['end', 'release', 'pause', 'resume', 'claim'],
  stopping: ['terminate'],
  stopped: ['end', 'release', 'terminate'],
  recovery_required: ['release'],
  closing: ['close'],
  closed: ['end', 'release', 'close'],
};

const SUPERSEDED = { status: 'failed', result: null, error: { code: 'CONTROL_SUPERSEDED' } };
const ALLOW = { request_id: '1', kind: 'permission', action: 'allow' };
const ABANDON = { decision: 'abandon', reason: 'checked', target_turn_id: '1' };
const QUESTION = {
  kind: 'question',
  questions: [
    { question_id: 'q', prompt: 'Which?', options: [{ option_id: 'a', label: 'A' }], multi_select: false },
  ],
};

describe.each(readModelStores)('controls on $name', (store) => {
  const api = useServer(store, HELD_STILL);
  const worker = new ManualWorker([api]);

  async function sessionIn(state: string, fields = {}) {
    const session = await api.startSession('hello', fields);
    let lease = await worker.run(session);
    for (const step of STEPS[state]) {
      if (step === 'claim') lease = await worker.claim(session);
      else if (step === 'end' || step === 'release') await lease[step]();
      else await api.control(session, step);
    }
    const { admission_state, revision } = await api.read(session.v1);
    expect(admission_state).toBe(state);
    return { ...session, lease, revision };
  }

  const turnStatuses = async ({ v1 }) => (await api.read(`${v1}/turns`)).items.map(({ status }) => status);
  const expectRefused = (session, route, body, status, code, field?) =>
    expectUnchanged(api, session, async () =>
      expectRefusal(await api.post(`${session.v1}/${route}`, body), status, code, field),
    );

  describe.each(Object.entries(TABLE))('a session that is %s', (state, row) => {
    const cells = COLUMNS.map((route, column) => [route, row[column]]);
    const bodyOf = (route, revision) =>
      route === 'messages' ? { message: 'more' } : { expected_revision: revision };
    // Refusals change nothing, so they share a session.
    let shared;
    beforeAll(async () => {
      shared = await sessionIn(state);
    });

    it.each(cells)('answers %s with %s', async (route, outcome) => {
      if (outcome === outcome.toUpperCase())
        return expectRefused(shared, route, bodyOf(route, shared.revision), 409, outcome);
      const { v1, lifecycle, revision } = await sessionIn(state);
      await api.accepted(`${v1}/${route}`, bodyOf(route, revision));
      expect(await api.read(v1)).toMatchObject({
        admission_state: outcome,
        revision: revision + Number(route !== 'messages'),
      });
      const ending = state === 'closing' ? 'closed_abnormally' : outcome;
      expect((await api.read(lifecycle)).status).toBe(outcome.startsWith('clos') ? ending : 'active');
    });

    it('judges a stale revision after being closed, and before its state', async () => {
      const stale = { expected_revision: shared.revision + 1 };
      const code = state === 'closed' ? CLOSED : 'REVISION_CONFLICT';
      for (const route of COLUMNS.slice(1)) await expectRefused(shared, route, stale, 409, code);
      await expectRefused(shared, 'recovery-decisions', { ...ABANDON, ...stale }, 409, code);
    });
  });

  it('are judged by key, body, session and earlier answer, before being closed', async () => {
    const nowhere = `${sessionAt(UNKNOWN_ID).v1}/close`;
    const body = { expected_revision: 0 };
    expectRefusal(await api.post(nowhere, {}, { authorization: undefined }), 401, 'UNAUTHENTICATED');
    expectRefusal(await api.post(nowhere, {}), 400, 'VALIDATION_FAILED', 'expected_revision');
    expectRefusal(await api.post(nowhere, body), 404, 'NOT_FOUND');

    const session = await api.openSession();
    const close = () => api.accepted(`${session.v1}/close`, body, { 'idempotency-key': 'k' });
    expect(await close()).toBe(await close());
    await expectRefused(session, 'close', {}, 400, 'VALIDATION_FAILED');
    await expectRefused(session, 'interrupt', { target_turn_id: '1' }, 404, 'NOT_FOUND');
    await expectRefused(session, 'close', body, 409, CLOSED);
  });

  it('let one of several with the same revision win', async () => {
    const { v1 } = await sessionIn('active');
    const answers = await Promise.all(
      ['pause', 'close', 'terminate', 'pause'].map((route) =>
        api.post(`${v1}/${route}`, { expected_revision: 0 }),
      ),
    );
    expect(answers.map(({ status, body }) => body.error?.code ?? status).toSorted()).toEqual([
      202,
      ...Array(3).fill('REVISION_CONFLICT'),
    ]);
  });

  it('give the first answer again for an idempotency key, whatever has happened since', async () => {
    const session = await sessionIn('active');
    await api.send(session, 'second');
    await session.lease.ask();
    const requests = [
      ['answers', ALLOW, { action: 'deny' }],
      ['turns/2/cancel', undefined],
      ['interrupt', { target_turn_id: '1' }, { target_turn_id: '2' }],
      ['pause', { expected_revision: 0 }, { reason: 'another' }],
      ['resume', { expected_revision: 1 }, { expected_revision: 2 }],
      ['terminate', { expected_revision: 2 }, { reason: 'another' }],
      ['recovery-decisions', { ...ABANDON, expected_revision: 3 }, { reason: 'another' }],
      ['close', { expected_revision: 4 }, { reason: 'another' }],
    ] as const;
    // One key serves them all, since it is scoped to the route.
    const post = (route, body) => api.post(`${session.v1}/${route}`, body, { 'idempotency-key': 'k' });

    const first = {};
    for (const [route, body] of requests) {
      first[route] = expectStatus(await post(route, body), 202);
      if (route === 'terminate') await session.lease.release();
    }
    await expectUnchanged(api, session, async () => {
      for (const [route, body, change] of requests) {
        expect(expectStatus(await post(route, body), 202)).toEqual(first[route]);
        if (change) expectRefusal(await post(route, { ...body, ...change }), 409, 'IDEMPOTENCY_CONFLICT');
      }
    });
  });

  it('pause after the running turn, and resume from its checkpoint with the queue kept', async () => {
    const session = await sessionIn('active');
    await api.send(session, 'second');
    const pause = await api.control(session, 'pause');
    await session.lease.end({ checkpoint_state: 'so far' });
    expect(await session.lease.start('2')).toBeNull();
    expect(await api.read(pause)).toMatchObject({
      operation: 'pause',
      status: 'accepted',
      result: null,
      error: null,
    });
    await session.lease.release();
    expect(await api.read(pause)).toMatchObject({
      status: 'succeeded',
      result: { admission_state: 'paused' },
    });
    expect(await api.read(session.v1)).toMatchObject({
      status: 'stopped',
      queued_turn_count: 1,
      checkpoint_revision: 0,
    });

    const resume = await api.control(session, 'resume');
    const lease = await worker.claim(session);
    expect(lease.granted.checkpoint).toMatchObject({ revision: 0, state: 'so far', manifest: null });
    expect((await lease.order()).action).toBe('confirm_ready');
    expect((await api.read(resume)).status).toBe('accepted');
    await lease.ready();
    expect(await api.read(resume)).toMatchObject({ operation: 'resume', status: 'succeeded' });
    expect(await lease.start('2')).toBe('second');
  });

  it('close after the running turn, with queued input cancelled', async () => {
    const session = await sessionIn('active');
    await api.send(session, 'second');
    const close = await api.control(session, 'close');
    expect(await turnStatuses(session)).toEqual(['running', 'cancelled']);
    await session.lease.end();
    await session.lease.release();
    expect(await api.read(close)).toMatchObject({ operation: 'close', status: 'succeeded' });
    expect(await api.read(session.v1)).toMatchObject({
      admission_state: 'closed',
      revision: 1,
      closed_at: expect.stringMatching(TIMESTAMP),
      termination_reason: null,
    });
    expect((await api.events(session)).at(-1).type).toBe('session.closed');
  });

  it('terminate a run, which leaves its outcome to a person', async () => {
    const session = await sessionIn('active');
    await api.send(session, 'second');
    const terminate = await api.control(session, 'terminate');
    expectRefusal(await session.lease.post('turns/1/end', { status: 'completed' }), 409, STOPPED);
    await session.lease.release();
    expect((await api.read(terminate)).status).toBe('succeeded');
    expect(await turnStatuses(session)).toEqual(['outcome_unknown', 'cancelled']);
    expect(await api.read(session.v1)).toMatchObject({
      status: 'stopped',
      admission_state: 'recovery_required',
      attention: { code: 'OUTCOME_UNKNOWN' },
    });
    expect((await api.read('/v1/sessions?attention=OUTCOME_UNKNOWN&limit=1')).items).toMatchObject([
      { id: session.id },
    ]);
  });

  it.each([
    ['pause', 'a resume', (session) => api.control(session, 'resume')],
    ['pause', 'a terminate', (session) => api.control(session, 'terminate')],
    ['pause', 'a recovery', ({ lease }) => lease.release()],
    ['pause', 'a transition', (session) => api.transition(session, 'closing')],
    ['close', 'a terminate', (session) => api.control(session, 'terminate')],
    ['terminate', 'an abnormal close', (session) => api.transition(session, 'closed_abnormally')],
  ])('fail the receipt of a %s that %s overtakes', async (control, _, overtake) => {
    const session = await sessionIn('active');
    const receipt = await api.control(session, control);
    await overtake(session);
    expect(await api.read(receipt)).toMatchObject({ operation: control, ...SUPERSEDED });
  });

  describe('an interrupt', () => {
    const interrupt = async ({ v1 }, turnId = '1') => {
      const { receipt_id, no_op } = expectStatus(
        await api.post(`${v1}/interrupt`, { target_turn_id: turnId }),
        202,
      );
      return { no_op, receipt: `/v1/receipts/${receipt_id}` };
    };

    it('stops its turn, keeps the worker, and never touches a later turn', async () => {
      const session = await sessionIn('active');
      await api.send(session, 'second');
      await expectRefused(session, 'interrupt', { target_turn_id: '2' }, 409, 'TURN_NOT_STARTED');
      const { receipt, no_op } = await interrupt(session);
      expect([no_op, (await api.read(receipt)).status]).toEqual([false, 'accepted']);

      await session.lease.end({ status: 'interrupted' });
      expect(await api.read(receipt)).toMatchObject({
        status: 'succeeded',
        result: { turn_id: '1', terminal: 'interrupted', no_op: false },
      });
      await session.lease.start('2');
      await expectUnchanged(api, session, async () => expect((await interrupt(session)).no_op).toBe(true));
      expect(await session.lease.order()).toMatchObject({ action: 'run_turn', turn_id: '2' });
    });

    it('keeps its receipt as it was when a person later judges the turn', async () => {
      const session = await sessionIn('recovery_required');
      const { receipt } = await interrupt(session);
      const before = await api.read(receipt);
      expect(before.result).toEqual({ turn_id: '1', terminal: 'outcome_unknown', no_op: true });
      await api.control(session, 'recovery-decisions', ABANDON);
      expect(await api.read(receipt)).toEqual(before);
      expect((await api.read((await interrupt(session)).receipt)).result.terminal).toBe('cancelled');
    });

    it('of an ended turn succeeds as a no-op, even in a closed session', async () => {
      const { receipt, no_op } = await interrupt(await sessionIn('closed'));
      expect(no_op).toBe(true);
      expectRefusal(await api.get(receipt.replace(/T1$/, 'U1')), 404, 'NOT_FOUND');
      expect(await api.read(receipt)).toEqual({
        receipt_id: receipt.split('/').at(-1),
        operation: 'interrupt',
        status: 'succeeded',
        result: { turn_id: '1', terminal: 'completed', no_op: true },
        error: null,
      });
    });
  });

  it('cancel a queued turn, and no other', async () => {
    const session = await sessionIn('active');
    const { receipt_id } = await api.send(session, 'second');
    await api.control(session, 'pause');
    expect((await api.read(await api.accepted(`${session.v1}/turns/2/cancel`))).status).toBe('succeeded');
    expect((await api.read(`/v1/receipts/${receipt_id}`)).status).toBe('failed');
    expect(await turnStatuses(session)).toEqual(['running', 'cancelled']);
    for (const turnId of ['1', '2'])
      await expectRefused(session, `turns/${turnId}/cancel`, undefined, 409, 'TURN_NOT_QUEUED');
    await expectRefused(session, 'turns/3/cancel', undefined, 404, 'NOT_FOUND');
  });

  describe('requests', () => {
    it('are listed until answered, and the log says who answered', async () => {
      const session = await sessionIn('active');
      await session.lease.ask();
      await session.lease.ask(QUESTION);
      const common = { turn_id: '1', expires_at: expect.stringMatching(TIMESTAMP) };
      expect((await api.read(`${session.v1}/pending-requests`)).items).toMatchObject([
        { ...common, request_id: '1', ...PERMISSION },
        { ...common, request_id: '2', ...QUESTION },
      ]);
      expect(await api.read(session.v1)).toMatchObject({ status: 'needs_input', pending_request_count: 2 });
      expect(await turnStatuses(session)).toEqual(['needs_input']);

      const answers = [{ question_id: 'q', selected_option_ids: ['a'], free_text: 'and b' }];
      const receipt = await api.accepted(`${session.v1}/answers`, { ...ALLOW, action: 'deny', reason: 'no' });
      await api.accepted(`${session.v1}/answers`, { request_id: '2', kind: 'question', answers });
      expect((await api.read(receipt)).status).toBe('succeeded');
      expect(await api.read(`${session.v1}/pending-requests`)).toEqual({ items: [] });
      expect(await turnStatuses(session)).toEqual(['running']);

      const events = await api.events(session);
      const { by, actor } = events[0];
      expect(events.filter(({ type }) => type === 'request.resolved')).toMatchObject([
        { by, actor, turnId: '1', payload: { action: 'deny', reason: 'no' } },
        { by, actor, turnId: '1', payload: { answers } },
      ]);
    });

    it('take the first of two answers', async () => {
      const { v1, lease } = await sessionIn('pausing');
      await lease.ask();
      const actions = ['allow', 'deny'];
      const answers = await Promise.all(
        actions.map((action) => api.post(`${v1}/answers`, { ...ALLOW, action })),
      );
      const winner = answers.findIndex(({ status }) => status === 202);
      expectRefusal(answers[1 - winner], 409, 'REQUEST_STALE');
      expect((await lease.resolution('1')).action).toBe(actions[winner]);
    });

    it('for a permission are denied at once in a consultiva session, by the engine', async () => {
      const session = await sessionIn('active', { kind: 'consultiva' });
      expect(await session.lease.resolution(await session.lease.ask())).toMatchObject({ action: 'deny' });
      expect((await api.events(session)).at(-1)).toMatchObject({ type: 'request.resolved', by: 'system' });
      await expectRefused(session, 'answers', ALLOW, 409, 'REQUEST_STALE');
      expect(await session.lease.resolution(await session.lease.ask(QUESTION))).toBeNull();
    });
  });

  describe('a recovery decision', () => {
    it.each([
      [ABANDON, 'cancelled', 'stopped'],
      [{ ...ABANDON, decision: 'confirm_completed', evidence_ref: 'commit abc' }, 'completed', 'stopped'],
      [{ decision: 'close', reason: 'checked' }, 'outcome_unknown', 'closed'],
    ])('%j leaves the turn %s and the session %s', async (decision, turnStatus, state) => {
      const session = await sessionIn('recovery_required');
      expect(await api.read(session.v1)).toMatchObject({
        status: 'failed',
        attention: { code: 'WORKER_LOST' },
      });
      expect((await api.read(await api.control(session, 'recovery-decisions', decision))).status).toBe(
        'succeeded',
      );
      expect(await turnStatuses(session)).toEqual([turnStatus]);
      expect(await api.read(session.v1)).toMatchObject({
        status: 'stopped',
        admission_state: state,
        revision: 1,
      });
    });

    it('is refused where it does not apply', async () => {
      const [lost, active] = [await sessionIn('recovery_required'), await sessionIn('active')];
      for (const [session, change] of [
        [lost, { decision: 'start_fresh' }],
        [lost, { decision: 'retry_restore' }],
        [lost, { target_turn_id: '2' }],
        [active, { decision: 'close' }],
      ])
        await expectRefused(
          session,
          'recovery-decisions',
          { ...ABANDON, expected_revision: 0, ...change },
          409,
          'DECISION_NOT_APPLICABLE',
        );
    });
  });

  describe('bad input', () => {
    let session;
    beforeAll(async () => {
      session = await sessionIn('active');
      await session.lease.ask();
      await session.lease.ask(QUESTION);
    });
    const decision = { ...ABANDON, expected_revision: 0 };
    const answering = (...answers) => ({ request_id: '2', kind: 'question', answers });

    it.each([
      ['pause', 'expected_revision', { expected_revision: '0' }],
      ['pause', 'expected_revision', { expected_revision: -1 }],
      ['resume', 'expected_revision', { expected_revision: null }],
      ['terminate', 'reason', { expected_revision: 0, reason: 'x'.repeat(1001) }],
      ['close', 'force', { expected_revision: 0, force: true }],
      ['interrupt', 'target_turn_id', {}],
      ['interrupt', 'target_turn_id', { target_turn_id: ['1'] }],
      ['turns/1/cancel', 'reason', { reason: 'x' }],
      ['recovery-decisions', 'decision', { ...decision, decision: 'retry' }],
      ['recovery-decisions', 'reason', { ...decision, reason: ' ' }],
      ['recovery-decisions', 'target_turn_id', { ...decision, target_turn_id: null }],
      ['recovery-decisions', 'evidence_ref', { ...decision, decision: 'confirm_completed' }],
      ['answers', 'action', { ...ALLOW, action: undefined }],
      ['answers', 'action', { ...ALLOW, action: 'maybe' }],
      ['answers', 'kind', { ...ALLOW, request_id: '2' }],
      ['answers', 'answers', answering()],
      ['answers', 'answers[0]', answering(null)],
      ['answers', 'answers[0].question_id', answering({ question_id: 'other', free_text: 'x' })],
      [
        'answers',
        'answers[0].selected_option_ids',
        answering({ question_id: 'q', selected_option_ids: ['z'] }),
      ],
    ])('to %s is 400 and names %s (%#)', (route, field, body) =>
      expectRefused(session, route, body, 400, 'VALIDATION_FAILED', field),
    );
  });
});
