import {
  expectRefusal,
  expectStatus,
  NO_WORKER,
  note,
  range,
  sessionAt,
  TIMESTAMP,
  ULID,
  UNKNOWN_ID,
  useServer,
} from './support/api.js';
import { readModelStores } from './support/stores.js';

const FAMILY = '👩‍👩‍👧‍👦';
const TRACE_PARENT = '00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01';

describe.each(readModelStores)('a session on $name', (store) => {
  const api = useServer(store, NO_WORKER);

  describe('created through /v1', () => {
    it('has the defaults, and its message queued as turn 1', async () => {
      const created = expectStatus(await api.post('/v1/sessions', { message: 'Plan the trip' }), 201);
      expect(created).toEqual({
        session_id: expect.stringMatching(ULID),
        turn_id: '1',
        receipt_id: expect.any(String),
        receipt_status: 'accepted',
        status: 'queued',
      });

      const session = sessionAt(created.session_id);
      const events = await api.events(session);
      expect(events).toMatchObject([
        { type: 'session.created', turnId: null },
        { type: 'session.activated', turnId: null },
        { type: 'turn.queued', turnId: '1', payload: { message: 'Plan the trip' } },
      ]);
      expect(await api.read(session.v1)).toEqual({
        id: session.id,
        project_id: 'default',
        title: 'Plan the trip',
        kind: 'criativa',
        status: 'queued',
        admission_state: 'active',
        current_turn_id: null,
        revision: 0,
        attention: null,
        next_seq: 4,
        queued_turn_count: 1,
        pending_request_count: 0,
        checkpoint_revision: null,
        profile_id: 'fake',
        agent_id: null,
        repository_id: null,
        created_by: expect.stringMatching(ULID),
        created_at: events[0].createdAt,
        updated_at: events[2].createdAt,
        closed_at: null,
        termination_reason: null,
        trace_parent: null,
      });
    });

    it('takes a title, a project, a kind and a profile, and shows in the other view', async () => {
      const fields = {
        title: 'Mine',
        project_id: await api.createProject(),
        kind: 'consultiva',
        profile_id: 'fake',
      };
      const session = await api.startSession('hello', fields);
      expect(await api.read(session.v1)).toMatchObject(fields);
      expect(await api.read(session.lifecycle)).toMatchObject({
        name: 'Mine',
        projectId: fields.project_id,
        kind: 'consultiva',
        status: 'active',
        nextSeq: 4,
      });
    });

    it.each(['x', 'e\u0301', FAMILY])(
      'cuts its title from the message after 80 of "%s"',
      async (character) => {
        const session = await api.startSession(character.repeat(100));
        expect((await api.read(session.v1)).title).toBe(character.repeat(80));
      },
    );

    it.each(['project_id', 'profile_id', 'agent_release_id', 'repository_id'])(
      'is not created for an unknown %s',
      async (field) => {
        const before = await api.overview();
        const answer = await api.post('/v1/sessions', { message: 'hello', [field]: UNKNOWN_ID });
        expectRefusal(answer, 404, 'NOT_FOUND', field);
        expect(await api.overview()).toEqual(before);
      },
    );
  });

  describe('created through /projects', () => {
    it('has exactly the members of that view, and is idle in the other', async () => {
      const answer = await api.post('/projects/default/sessions', { kind: 'consultiva', name: 'Ideas' });
      const created = expectStatus(answer, 201);
      expect(created).toEqual({
        id: expect.stringMatching(ULID),
        projectId: 'default',
        createdBy: expect.stringMatching(ULID),
        status: 'created',
        kind: 'consultiva',
        name: 'Ideas',
        nextSeq: 2,
        createdAt: expect.stringMatching(TIMESTAMP),
        updatedAt: created.createdAt,
        closedAt: null,
        terminationReason: null,
        traceParent: null,
        technical: false,
      });

      const session = sessionAt(created.id);
      expect(await api.read(session.lifecycle)).toEqual(created);
      expect(await api.read(session.v1)).toMatchObject({
        admission_state: 'active',
        status: 'idle',
        title: 'Ideas',
      });
    });

    it('is activated by its first message', async () => {
      const session = await api.openSession();
      expect((await api.send(session, 'hello')).turn_id).toBe('1');
      expect(await api.read(session.lifecycle)).toMatchObject({ status: 'active', name: null });
      expect(await api.read(session.v1)).toMatchObject({ status: 'queued', revision: 0 });
    });
  });

  it('takes ids and enum values in any letter case', async () => {
    const projectId = await api.createProject();
    const session = await api.startSession('hello', {
      project_id: projectId.toLowerCase(),
      kind: 'CONSULTIVA',
    });
    expect(await api.read(session.v1.toLowerCase())).toMatchObject({ id: session.id, kind: 'consultiva' });
    expect(await api.read(session.lifecycle.toLowerCase())).toMatchObject({ id: session.id, projectId });
    expect(await api.read(session.receipt.toLowerCase())).toEqual(await api.read(session.receipt));

    const event = await api.append(session, { ...note(), actor: { kind: 'Agent', id: 'Scribe' } });
    expect(event).toMatchObject({ sessionId: session.id, actor: { kind: 'agent', id: 'Scribe' } });
    await api.transition(session, 'CLOSING');
    expect((await api.read(session.lifecycle)).status).toBe('closing');
  });

  it.each([
    [TRACE_PARENT, TRACE_PARENT],
    ['nonsense', null],
    [`00-${'0'.repeat(32)}-00f067aa0ba902b7-01`, null],
    [`00-4bf92f3577b34da6a3ce929d0e0e4736-${'0'.repeat(16)}-01`, null],
    [TRACE_PARENT.replace('00', 'ff'), null],
  ])('created with traceparent %s records %s', async (traceparent, recorded) => {
    const opened = await api.post('/projects/default/sessions', { kind: 'criativa' }, { traceparent });
    const started = await api.post('/v1/sessions', { message: 'hello' }, { traceparent });
    expect(expectStatus(opened, 201).traceParent).toBe(recorded);
    expect((await api.read(sessionAt(started.body.session_id).v1)).trace_parent).toBe(recorded);
  });

  describe.each([
    ['v1', 'title'],
    ['lifecycle', 'name'],
  ] as const)('renamed in the %s view', (view, field) => {
    it('has the new name in both views, and the same revision', async () => {
      const session = await api.startSession();
      const renamed = expectStatus(await api.patch(session[view], { [field]: 'New name' }), 200);
      expect(renamed).toEqual(await api.read(session[view]));
      expect(await api.read(session.v1)).toMatchObject({ title: 'New name', revision: 0, next_seq: 5 });
      expect((await api.read(session.lifecycle)).name).toBe('New name');
    });

    it.each([null, '', ' \t\n'])('is cleared by %j', async (blank) => {
      const session = await api.startSession();
      expect(expectStatus(await api.patch(session[view], { [field]: blank }), 200)[field]).toBeNull();
    });

    it.each(['x', 'e\u0301', FAMILY])('may have 80 of "%s" and not 81', async (character) => {
      const session = await api.startSession();
      const rename = (count) => api.patch(session[view], { [field]: character.repeat(count) });
      expect(expectStatus(await rename(80), 200)[field]).toBe(character.repeat(80));
      expectRefusal(await rename(81), 400, 'VALIDATION_FAILED', field);
    });

    it('cannot change its kind', async () => {
      const session = await api.startSession();
      const answer = await api.patch(session[view], { [field]: 'New name', kind: 'consultiva' });
      expectRefusal(answer, 400, 'VALIDATION_FAILED', 'kind');
    });

    it('is refused once closed', async () => {
      const session = await api.startSession();
      await api.transition(session, 'closed_abnormally');
      expectRefusal(await api.patch(session[view], { [field]: 'New name' }), 409, 'SESSION_CLOSED');
    });
  });

  it('is shown by ?atSeq as it stood after each event', async () => {
    const session = await api.openSession();
    const history = [await api.read(session.v1)];
    for (const change of [
      () => api.patch(session.v1, { title: 'Named' }),
      () => api.send(session, 'hello'),
      () => api.appendNotes(session, 5),
      () => api.transition(session, 'closing'),
      () => api.transition(session, 'closed'),
    ]) {
      await change();
      history.push(await api.read(session.v1));
    }

    for (const stood of history)
      expect(await api.read(`${session.v1}?atSeq=${stood.next_seq - 1}`)).toEqual(stood);
    expect(await api.read(`${session.v1}?atSeq=7`)).toMatchObject({ next_seq: 8, status: 'queued' });
  });

  it('is not shown at a seq that it has not reached', async () => {
    expectRefusal(await api.get(`${(await api.openSession()).v1}?atSeq=2`), 409, 'CURSOR_AHEAD', 'atSeq');
  });

  it('queues 100 messages, and answers the next with 429 and Retry-After', async () => {
    const session = await api.startSession();
    await Promise.all(range(2, 100).map((n) => api.send(session, `message ${n}`)));
    const answer = await api.post(`${session.v1}/messages`, { message: 'one too many' });

    expectRefusal(answer, 429, 'QUEUE_LIMIT_EXCEEDED');
    expect(answer.headers.get('retry-after')).toMatch(/^\d+$/);
    expect((await api.read(session.v1)).queued_turn_count).toBe(100);
  });

  it('refuses a query on a route that takes none', async () => {
    const { v1, lifecycle } = await api.openSession();
    expectRefusal(await api.get(`${lifecycle}?atSeq=1`), 400, 'VALIDATION_FAILED', 'atSeq');
    expectRefusal(
      await api.post(`${v1}/messages?expectedNextSeq=1`, { message: 'hi' }),
      400,
      'VALIDATION_FAILED',
      'expectedNextSeq',
    );
  });
});
