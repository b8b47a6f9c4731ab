import { randomUUID } from 'node:crypto';
import { expectRefusal, expectStatus, NO_WORKER, note, range, sessionAt, useServer } from './support/api.js';
import { stores } from './support/stores.js';

const newKey = () => ({ 'idempotency-key': randomUUID() });

/** For a session in a project of its own: the path, a body, another body, and the status of success. */
const ROUTES = {
  'POST /v1/sessions': (_, project_id) => [
    '/v1/sessions',
    { message: 'one', project_id },
    { message: 'two', project_id },
    201,
  ],
  'POST …/messages': ({ v1 }) => [`${v1}/messages`, { message: 'one' }, { message: 'two' }, 202],
  'POST …/sessions': (_, id) => [
    `/projects/${id}/sessions`,
    { kind: 'criativa' },
    { kind: 'consultiva' },
    201,
  ],
  'POST …/transition': ({ lifecycle }) => [
    `${lifecycle}/transition`,
    { status: 'active' },
    { status: 'closing' },
    201,
  ],
  'POST …/events': ({ lifecycle }) => [`${lifecycle}/events`, note({ n: 1 }), note({ n: 2 }), 201],
  'POST …/events with an array': ({ lifecycle }) => [`${lifecycle}/events`, [note(), note()], [note()], 201],
};

describe.each(stores)('an Idempotency-Key on $name', (store) => {
  const api = useServer(store, NO_WORKER);

  async function requestTo(route) {
    const projectId = await api.createProject();
    const [path, body, otherBody, status] = ROUTES[route](await api.openSession(projectId), projectId);
    const key = newKey();
    return {
      projectId,
      status,
      send: () => api.post(path, body, key),
      sendOther: () => api.post(path, otherBody, key),
      nextSeqs: async () => (await api.read(`/projects/${projectId}/sessions`)).map(({ nextSeq }) => nextSeq),
    };
  }

  it.each(Object.keys(ROUTES))('makes ten of %s at once do what one does', async (route) => {
    const [single, repeated] = [await requestTo(route), await requestTo(route)];
    await single.send();
    const answers = await Promise.all(range(1, 10).map(repeated.send));

    for (const answer of answers)
      expect(answer).toMatchObject({ status: repeated.status, text: answers[0].text });
    expectRefusal(await repeated.sendOther(), 409, 'IDEMPOTENCY_CONFLICT', 'Idempotency-Key');
    expect(await repeated.nextSeqs()).toEqual(await single.nextSeqs());
  });

  it('gives the first answer after the session has closed, after a crash and after a rebuild', async () => {
    const sent = [];
    for (const route of Object.keys(ROUTES)) {
      const request = await requestTo(route);
      sent.push({ ...request, first: expectStatus(await request.send(), request.status) });
      for (const { id } of await api.read(`/projects/${request.projectId}/sessions`))
        await api.transition(sessionAt(id, request.projectId), 'closed_abnormally');
    }
    const before = await api.overview();

    for (const disturb of [async () => {}, () => api.server.restart('SIGKILL'), () => api.rebuild()]) {
      await disturb();
      for (const { send, sendOther, status, first } of sent) {
        expect(expectStatus(await send(), status)).toEqual(first);
        expectRefusal(await sendOther(), 409, 'IDEMPOTENCY_CONFLICT');
      }
    }
    expect(await api.overview()).toEqual(before);
  });

  it.each(['POST /v1/sessions', 'POST …/messages'])(
    'lets one of two bodies win a race on %s',
    async (route) => {
      const { send, sendOther, status } = await requestTo(route);
      const answers = await Promise.all([send(), sendOther()]);
      expect(answers.map((answer) => answer.status).sort()).toEqual([status, 409]);
    },
  );

  it('is scoped to the route, and so to the session', async () => {
    const key = newKey();
    const sessions = [await api.openSession(), await api.openSession()];
    for (const session of sessions) {
      expectStatus(await api.post(`${session.v1}/messages`, { message: 'hello' }, key), 202);
      expectStatus(await api.post(`${session.lifecycle}/events`, note(), key), 201);
      expect(await api.lines(session)).toHaveLength(4);
    }
  });

  it('tells apart bodies that differ only beyond the digits of a double', async () => {
    const key = newKey();
    const { lifecycle } = await api.openSession();
    const append = (id) => api.post(`${lifecycle}/events`, `{"type":"note","payload":{"id":${id}}}`, key);
    expectStatus(await append('1915883588174806058'), 201);
    expectRefusal(await append('1915883588174806059'), 409, 'IDEMPOTENCY_CONFLICT');
  });

  it('is not used up by a refused request', async () => {
    const key = newKey();
    const session = await api.openSession();
    const close = () => api.post(`${session.lifecycle}/transition`, { status: 'closing' }, key);
    expectRefusal(await close(), 409, 'INVALID_TRANSITION');
    await api.transition(session, 'active');
    expect(expectStatus(await close(), 201).status).toBe('closing');

    const create = (project_id) => api.post('/v1/sessions', { message: 'hello', project_id }, key);
    expectRefusal(await create('missing'), 404, 'NOT_FOUND');
    expectStatus(await create('default'), 201);
  });

  it('is judged after the body and before expectedNextSeq', async () => {
    const key = newKey();
    const path = `${(await api.openSession()).lifecycle}/events?expectedNextSeq=2`;
    const first = expectStatus(await api.post(path, note(), key), 201);
    expect(expectStatus(await api.post(path, note(), key), 201)).toEqual(first);
    expectRefusal(await api.post(path, { type: 'note' }, key), 400, 'VALIDATION_FAILED', 'payload');
  });

  it('leaves the key of a refused creation unused', async () => {
    const key = newKey();
    expectRefusal(
      await api.post('/v1/sessions', { message: '\x1b'.repeat(170_000) }, key),
      413,
      'PAYLOAD_TOO_LARGE',
      'message',
    );
    expectStatus(await api.post('/v1/sessions', { message: 'short' }, key), 201);
  });
});
