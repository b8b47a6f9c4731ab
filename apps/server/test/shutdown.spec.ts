import { type Api, NO_WORKER, slowMessage, useServer } from './support/api.js';
import { linesOf } from './support/event-stream.js';
import { anyStore, readModelStores } from './support/stores.js';

const drainFor = (seconds: number) => ({ env: { TURNLOG_DRAIN_SECONDS: String(seconds) } });

/** Stops the server under a live reader, a held page and a running turn, and starts it again. */
function itStopsCleanly(api: Api, signal: NodeJS.Signals) {
  describe(`with ${signal}`, () => {
    let held, stream, lines, busy, exitCode;

    beforeAll(async () => {
      const quiet = await api.openSession();
      held = api.get(`${quiet.v1}/events?afterSeq=1&wait=30`);
      stream = await api.stream(`${quiet.v1}/events`);
      lines = await api.lines(quiet);
      busy = await api.startSession(slowMessage());
      await api.untilTurn(busy, '1', 'running');
      await api.server.stop(signal);
      ({ exitCode } = api.server.process);
      await api.server.start();
    });

    it('ends streams and held pages, and exits 0', async () => {
      expect(exitCode).toBe(0);
      expect(linesOf(await stream.rest())).toEqual(lines);
      expect(await held).toMatchObject({ status: 200, body: { items: [] } });
    });

    it('interrupts a turn that outlasts the drain time, and the session goes on', async () => {
      expect((await api.read(`${busy.v1}/turns/1`)).status).toBe('interrupted');
      expect(await api.read(busy.v1)).toMatchObject({
        status: 'stopped',
        admission_state: 'active',
        attention: null,
        checkpoint_revision: 0,
      });
      await api.send(busy, 'go on');
      await api.untilTurn(busy, '2', 'completed');
    });
  });
}

describe.each(readModelStores)('stopping the server on $name', (store) => {
  const api = useServer(store, drainFor(0));

  itStopsCleanly(api, 'SIGTERM');
  if (!anyStore.includes(store)) return;

  itStopsCleanly(api, 'SIGINT');

  it('does not wait for a reader that has stopped reading', async () => {
    const session = await api.openSession();
    const stalled = await api.stream(`${session.v1}/events`);
    const large = { type: 'note', payload: { text: 'x'.repeat(500_000) } };
    for (let count = 0; count < 40; count++) await api.append(session, large);
    await api.server.stop();
    const { exitCode } = api.server.process;
    await stalled.close();

    expect(exitCode).toBe(0);
  });

  it('lets a turn finish within the drain time, and leaves the next for the next start', async () => {
    await api.server.restart('SIGTERM', drainFor(30));
    const session = await api.startSession(slowMessage(3000));
    await api.send(session, slowMessage());
    await api.untilTurn(session, '1', 'running');
    await api.server.restart('SIGTERM', NO_WORKER);

    const { items } = await api.read(`${session.v1}/turns`);
    expect(items).toMatchObject([{ status: 'completed' }, { status: 'queued' }]);
    await api.server.restart('SIGTERM', drainFor(0));
    await api.untilTurn(session, '2', 'running');
  }, 120_000);
});
