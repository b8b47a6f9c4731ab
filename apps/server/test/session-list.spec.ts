import { NO_WORKER, range, UNKNOWN_ID, useServer } from './support/api.js';
import { readModelStores } from './support/stores.js';

describe.each(readModelStores)('the list of sessions on $name', (store) => {
  const api = useServer(store, NO_WORKER);
  const titles = async (query: Record<string, string>) =>
    (await api.read(`/v1/sessions?${new URLSearchParams(query)}`)).items.map(({ title }) => title);

  it('is empty on a new installation', async () => {
    expect(await api.read('/v1/sessions')).toEqual({ items: [], next_cursor: null });
  });

  describe('filters', () => {
    let project_id: string;
    beforeAll(async () => {
      project_id = await api.createProject();
      const start = (title) => api.startSession(title, { project_id });
      await api.startSession('elsewhere');
      await api.openSession(project_id, { name: 'idle' });
      await start('queued');
      await api.transition(await start('closing'), 'closing');
      await api.transition(await start('closed'), 'closing', 'closed');
      await api.transition(await start('crashed'), 'closed_abnormally');
    });

    const all = ['crashed', 'closed', 'closing', 'queued', 'idle'];
    it.each([
      [{}, all],
      [{ status: 'idle' }, ['idle']],
      [{ status: 'QUEUED' }, ['queued']],
      [{ status: 'stopped' }, ['closed', 'closing']],
      [{ status: 'failed' }, ['crashed']],
      [{ status: 'running' }, []],
      [{ admission_state: 'active' }, ['queued', 'idle']],
      [{ admission_state: 'closing' }, ['closing']],
      [{ admission_state: 'Closed' }, ['crashed', 'closed']],
      [{ attention: 'CLOSED_ABNORMALLY' }, ['crashed']],
      [{ attention: 'closed_abnormally' }, ['crashed']],
      [{ attention: 'WORKER_LOST' }, []],
      [{ profile_id: 'fake' }, all],
      [{ profile_id: 'other' }, []],
      [{ agent_id: UNKNOWN_ID }, []],
      [{ project_id: UNKNOWN_ID }, []],
      [{ status: 'stopped', admission_state: 'closed', q: 'clos' }, ['closed']],
    ])('by %j, newest first', async (filter, expected) => {
      expect(await titles({ project_id, ...filter })).toEqual(expected);
    });

    it('nothing out when asked for no filter, and shows each session as its own read does', async () => {
      const { items } = await api.read('/v1/sessions');
      expect(items.map(({ title }) => title)).toEqual(expect.arrayContaining([...all, 'elsewhere']));
      for (const item of items) expect(item).toEqual(await api.read(`/v1/sessions/${item.id}`));
    });
  });

  describe('searches titles', () => {
    let project_id: string;
    beforeAll(async () => {
      project_id = await api.createProject();
      const names = [
        'Fix the Login',
        'AÇÃO rápida',
        'ΟΔΟΣΤΡΩΜΑ',
        '100% done',
        'a_b',
        'axb',
        'C:\\new',
        'nul\0here',
      ];
      for (const name of [...names, 'say "hi"', "it's", 'two\nlines', null])
        await api.openSession(project_id, { name });
    });

    it.each([
      ['the login', ['Fix the Login']],
      ['FIX', ['Fix the Login']],
      ['ação RÁP', ['AÇÃO rápida']],
      ['ΟΔΟΣ', ['ΟΔΟΣΤΡΩΜΑ']],
      ['%', ['100% done']],
      ['_', ['a_b']],
      ['a_b', ['a_b']],
      ['\\', ['C:\\new']],
      ['\\n', ['C:\\new']],
      ['\n', ['two\nlines']],
      ['\0', ['nul\0here']],
      ['l\0h', ['nul\0here']],
      ['here', ['nul\0here']],
      ['"', ['say "hi"']],
      ["'", ["it's"]],
      ['u0000', []],
      ['null', []],
      ['*', []],
    ])('for %j as plain text in any letter case', async (q, expected) => {
      expect(await titles({ project_id, q })).toEqual(expected);
    });
  });

  it('shows each write in the very next read', async () => {
    const project_id = await api.createProject();
    const session = await api.openSession(project_id);
    for (const n of range(1, 20)) {
      await api.patch(session.v1, { title: `name ${n}` });
      expect(await titles({ project_id, q: `name ${n}` })).toEqual([`name ${n}`]);
    }
  });

  it('pages without loss or repeat among sessions created at once', async () => {
    const projectId = await api.createProject();
    const created = await Promise.all(range(1, 30).map(() => api.openSession(projectId)));
    const path = `/v1/sessions?project_id=${projectId}`;
    const pages = await api.pages(`${path}&limit=10`);

    expect(pages.map((page) => page.length)).toEqual([10, 10, 10]);
    expect(pages.flat()).toEqual((await api.read(`${path}&limit=1000000`)).items);
    expect(new Set(pages.flat().map(({ id }) => id))).toEqual(new Set(created.map(({ id }) => id)));
  });

  it('keeps its place while sessions are created and changed', async () => {
    const project_id = await api.createProject();
    const oldest = await api.openSession(project_id, { name: 'a' });
    for (const name of ['b', 'c', 'd']) await api.openSession(project_id, { name });
    const { next_cursor: cursor } = await api.read(`/v1/sessions?project_id=${project_id}&limit=2`);

    await api.openSession(project_id, { name: 'e' });
    await api.send(oldest, 'hello');
    expect(await titles({ project_id, cursor })).toEqual(['b', 'a']);
  });
});
