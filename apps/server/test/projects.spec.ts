import {
  expectRefusal,
  expectStatus,
  NO_WORKER,
  note,
  range,
  sessionAt,
  ULID,
  UNKNOWN_ID,
  useServer,
} from './support/api.js';
import { readModelStores } from './support/stores.js';

const idsOf = (sessions) => sessions.map(({ id }) => id);

describe.each(readModelStores)('projects on $name', (store) => {
  const api = useServer(store, NO_WORKER);
  const bootstrap = (projectId, repositoryId = 'repo-1') =>
    api.post(`/projects/${projectId}/repo-bootstraps`, { repositoryId });

  it('are listed after they are created, beside the default one', async () => {
    const project = expectStatus(await api.post('/projects', { name: 'Website' }), 201);
    expect(project).toEqual({ id: expect.stringMatching(ULID), name: 'Website' });
    expect(await api.read('/projects')).toEqual(
      expect.arrayContaining([{ id: 'default', name: 'default' }, project]),
    );
  });

  it('list their own sessions of both views, oldest first', async () => {
    const projectId = await api.createProject();
    expect(await api.read(`/projects/${projectId}/sessions`)).toEqual([]);

    const sessions = [
      await api.openSession(projectId),
      await api.startSession('hello', { project_id: projectId }),
    ];
    await api.openSession();
    await api.append(sessions[0], note());
    expect(await api.read(`/projects/${projectId}/sessions`)).toEqual(
      await Promise.all(sessions.map(({ lifecycle }) => api.read(lifecycle))),
    );
  });

  it('never cut the list short', async () => {
    const projectId = await api.createProject();
    const created = [];
    for (const _ of range(1, 21))
      created.push(...(await Promise.all(range(1, 50).map(() => api.openSession(projectId)))));

    const answer = await api.get(`/projects/${projectId}/sessions`);
    expect(idsOf(answer.body).sort()).toEqual(idsOf(created).sort());
    const times = answer.body.map(({ createdAt }) => createdAt);
    expect(times).toEqual(times.toSorted());
    expect(answer.headers.get('link')).toBeNull();
  });

  it('page the list through the Link header when given a limit', async () => {
    const projectId = await api.createProject();
    const created = [];
    for (const _ of range(1, 6)) created.push((await api.openSession(projectId)).id);

    const pages = [];
    for (let link = `/projects/${projectId}/sessions?limit=2`; link;) {
      const { pathname, search } = new URL(link, api.server.url);
      const answer = await api.get(pathname + search);
      pages.push(idsOf(expectStatus(answer, 200)));
      link = /^<(.+)>; rel="next"$/.exec(answer.headers.get('link') ?? '')?.[1];
    }
    expect(pages).toEqual([created.slice(0, 2), created.slice(2, 4), created.slice(4)]);
  });

  it('have as latest the newest session, and the technical one only if it is alone', async () => {
    const latest = (projectId) => api.get(`/projects/${projectId}/sessions/latest`);
    const [alone, mixed] = [await api.createProject(), await api.createProject()];
    expectRefusal(await latest(alone), 404, 'NOT_FOUND');
    const { sessionId } = expectStatus(await bootstrap(alone), 201);
    expect((await latest(alone)).body).toMatchObject({ id: sessionId, technical: true });

    const [older, newer] = [await api.openSession(mixed), await api.openSession(mixed)];
    expectStatus(await bootstrap(mixed), 201);
    await api.append(older, note());
    expect((await latest(mixed)).body).toEqual(await api.read(newer.lifecycle));
  });

  it('open one technical session, however many ask at once', async () => {
    const projectId = await api.createProject();
    const answers = await Promise.all(range(1, 10).map(() => bootstrap(projectId)));
    const sessions = await api.read(`/projects/${projectId}/sessions`);

    expect(sessions).toMatchObject([{ technical: true }]);
    for (const answer of answers) expect(expectStatus(answer, 201)).toEqual({ sessionId: sessions[0].id });
    expectRefusal(await bootstrap(projectId, 'repo-2'), 409, 'TECHNICAL_SESSION_EXISTS', 'repositoryId');
    expect(await api.read(`/projects/${projectId}/sessions`)).toEqual(sessions);
  });

  it('queue the clone of a catalog repository, unless the profile has no workspace', async () => {
    const repository = { url: 'https://example.com/app.git' };
    const repositoryId = expectStatus(await api.post('/v1/repositories', repository), 201).id;
    expectStatus(await api.request('PUT', '/v1/profiles/real', {}), 200);
    const [projectId, other] = [await api.createProject(), await api.createProject()];
    const withProfile = (profileId) =>
      api.post(`/projects/${projectId}/repo-bootstraps`, { repositoryId, profileId });

    expectRefusal(await withProfile('unknown'), 404, 'NOT_FOUND', 'profileId');
    const { sessionId } = expectStatus(await withProfile('real'), 201);
    expect(expectStatus(await withProfile('real'), 201)).toEqual({ sessionId });
    expect(await api.read(sessionAt(sessionId).v1)).toMatchObject({
      profile_id: 'real',
      queued_turn_count: 1,
    });
    const fake = sessionAt((await bootstrap(other, repositoryId)).body.sessionId, other);
    expect(await api.read(fake.lifecycle)).toMatchObject({ status: 'created', nextSeq: 2 });
  });

  it('tell the technical session by its link, never by its name', async () => {
    const projectId = await api.createProject();
    const technical = sessionAt((await bootstrap(projectId)).body.sessionId, projectId);
    const namesake = await api.openSession(projectId, { name: (await api.read(technical.lifecycle)).name });

    expect((await api.read(namesake.lifecycle)).technical).toBe(false);
    expect((await api.patch(technical.lifecycle, { name: 'Ordinary' })).body).toMatchObject({
      name: 'Ordinary',
      technical: true,
    });
  });

  it('do not reach the sessions of another project', async () => {
    const session = await api.openSession();
    const [event] = await api.events(session);
    const { lifecycle } = sessionAt(session.id, await api.createProject());

    for (const answer of [
      await api.get(lifecycle),
      await api.patch(lifecycle, { name: 'Taken' }),
      await api.post(`${lifecycle}/transition`, { status: 'active' }),
      await api.post(`${lifecycle}/events`, note()),
      await api.get(`${lifecycle}/events`),
      await api.get(`${lifecycle}/events`, { accept: 'application/x-ndjson' }),
      await api.get(`${lifecycle}/events`, { accept: 'text/event-stream' }),
      await api.get(`${lifecycle}/events/${event.id}`),
    ])
      expectRefusal(answer, 404, 'NOT_FOUND');
    expect(await api.events(session)).toEqual([event]);
  });

  it.each([UNKNOWN_ID, 'constructor', '%00'])('are 404 under the unknown id %s', async (projectId) => {
    for (const answer of [
      await api.get(`/projects/${projectId}/sessions`),
      await api.get(`/projects/${projectId}/sessions/latest`),
      await api.post(`/projects/${projectId}/sessions`, { kind: 'criativa' }),
      await bootstrap(projectId),
    ])
      expectRefusal(answer, 404, 'NOT_FOUND');
  });
});
