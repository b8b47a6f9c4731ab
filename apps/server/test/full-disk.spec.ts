import { expectRefusal, expectStatus, note, range, slowMessage, useServer } from './support/api.js';
import { expectIntactChain } from './support/chain.js';
import { linesOf } from './support/event-stream.js';
import { canLimitFiles, limitFiles } from './support/file-limit.js';
import { until } from './support/server.js';
import { sqlite } from './support/stores.js';

(canLimitFiles ? describe : describe.skip)(
  'a full disk (skipped where there is no prlimit to make one)',
  () => {
    const api = useServer(sqlite);
    const limitFilesTo = (bytes: number | 'unlimited') => limitFiles(api.server.process.pid, bytes);
    afterEach(() => limitFilesTo('unlimited'));

    it('is a 503 on every kind of write, while reads go on', async () => {
      const session = await api.openSession();
      const before = await api.overview();
      limitFilesTo(0);

      for (const answer of [
        await api.post('/v1/sessions', { message: 'hello' }),
        await api.post(`${session.v1}/messages`, { message: 'hello' }),
        await api.patch(session.v1, { title: 'Title' }),
        await api.post('/projects', { name: 'Name' }),
        await api.post('/projects/default/repo-bootstraps', { repositoryId: 'repo-1' }),
        await api.post(`${session.lifecycle}/events`, note()),
        await api.post(`${session.lifecycle}/transition`, { status: 'active' }),
      ]) {
        expectRefusal(answer, 503, 'STORE_UNAVAILABLE');
        expect(answer.headers.get('retry-after')).toMatch(/^\d+$/);
      }
      expect(await api.overview()).toEqual(before);
      expect(await api.lines(session)).toHaveLength(1);
    });

    it('lets a refused request be sent again under its Idempotency-Key', async () => {
      const project_id = await api.createProject();
      const create = () =>
        api.post('/v1/sessions', { message: 'hello', project_id }, { 'idempotency-key': 'again' });
      limitFilesTo(0);
      expectRefusal(await create(), 503, 'STORE_UNAVAILABLE');

      limitFilesTo('unlimited');
      const { session_id } = expectStatus(await create(), 201);
      expect(await api.read(`/projects/${project_id}/sessions`)).toMatchObject([{ id: session_id }]);
    });

    it('does not leave a turn running whose end could not be stored at first', async () => {
      const session = await api.startSession(slowMessage(500));
      await api.untilStarted(session, '1');
      limitFilesTo(0);
      // The page is held past the agent's delay, so the agent meets the full disk.
      const { next_seq } = await api.read(session.v1);
      await api.read(`${session.v1}/events?afterSeq=${next_seq - 1}&wait=1`);

      limitFilesTo('unlimited');
      await api.untilTurn(session, '1', 'completed');
      const types = (await api.events(session)).map(({ type }) => type);
      expect(types.filter((type) => /^(turn\.started|assistant)$/.test(type))).toEqual([
        'turn.started',
        'assistant',
      ]);
    });

    it('that fills up under writes keeps exactly what was acknowledged, and works again with room', async () => {
      const session = await api.openSession();
      const stream = await api.stream(`${session.v1}/events?afterSeq=1`);
      limitFilesTo(2_000_000);

      const acknowledged = [];
      await Promise.all(
        range(1, 8).map(() =>
          until(async () => {
            const answer = await api.post(`${session.lifecycle}/events`, note({ text: 'x'.repeat(20_000) }));
            if (answer.status === 201) acknowledged.push(answer.body);
            else expectRefusal(answer, 503, 'STORE_UNAVAILABLE');
            return answer.status === 503;
          }),
        ),
      );
      expect(acknowledged.length).toBeGreaterThan(0);

      limitFilesTo('unlimited');
      acknowledged.push(await api.append(session, note()));
      acknowledged.sort((first, second) => first.seq - second.seq);
      expect(linesOf(await stream.take(acknowledged.length)).map((line) => JSON.parse(line))).toEqual(
        acknowledged,
      );
      await stream.close();
      await api.untilTurn(await api.startSession(), '1', 'completed');
      expect((await api.overview()).sessions).toContainEqual(await api.read(session.v1));

      await api.server.restart('SIGKILL');
      expect((await api.events(session)).slice(1)).toEqual(acknowledged);
      expectIntactChain(await api.lines(session));
    });
  },
);
