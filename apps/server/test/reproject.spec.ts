import { startCli } from '../../cli/test/run.js';
import { expectRefusal, expectStatus, NO_WORKER, useServer } from './support/api.js';
import { CheckedLoad } from './support/checked-load.js';
import { until } from './support/server.js';
import { stores } from './support/stores.js';
import { changeSessionRows } from './support/tampering.js';

describe.each(stores)('reprojecting on $name', (store) => {
  const api = useServer(store, NO_WORKER);
  const cli = (...args: string[]) =>
    startCli(args, { TURNLOG_URL: api.server.url, TURNLOG_KEY: api.server.key }).done;
  const liveName = async () => (await api.read('/v1/projections')).generations[0].name;

  it('fails no request and raises no false alarm under load', async () => {
    const load = new CheckedLoad([api]);
    await load.goesOn();
    const old = await liveName();
    const [reprojected, checked] = await Promise.all([cli('reproject'), cli('audit', 'check')]);
    await load.goesOn();
    await load.stop();
    expect(await liveName()).not.toBe(old);
    expect(reprojected).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(`${await liveName()} is live`),
    });
    expect(checked).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('The read models match the log'),
    });
    expectRefusal(await api.request('DELETE', '/v1/projections/reproject'), 409, 'NOT_REPROJECTING');
  });

  it('ends a rebuild that a crash cut short', async () => {
    const session = await api.openSession();
    await api.appendNotes(session, 500);
    const before = await api.overview();
    const { generations } = expectStatus(await api.post('/v1/projections/reproject'), 202);
    await api.server.restart('SIGKILL');
    const { name } = generations.find(({ role }) => role === 'building') ?? generations[0];
    await until(async () => (await liveName()) === name);
    expect(await api.overview()).toEqual(before);
  });

  it('finds a changed row, and mends it and what was read from it', async () => {
    const session = await api.openSession('default', { name: 'Right' });
    await api.overview();
    await api.server.stop();
    await changeSessionRows(api.server, `state = replace(state, '"Right"', '"Wrong\\u001b"')`);
    await api.server.start();
    expect((await api.read(session.v1)).title).toBe('Wrong\u001b');
    expect(await cli('audit', 'check')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(
        `Session ${session.id}: state.title is "Wrong\\u001b", and the log gives "Right".\nDifferences: 1,`,
      ),
    });

    expect((await cli('reproject')).code).toBe(0);
    expect((await api.read(session.v1)).title).toBe('Right');
    expect((await cli('projections')).stdout).toMatch(/^GENERATION +ROLE.*\n\w+ +live +\d+ +100%/);
  });
});
