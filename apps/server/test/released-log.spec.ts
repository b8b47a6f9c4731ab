// Each folder of fixtures/ holds a log that a released build stored, and what that build answered about it.
// Neither file ever changes: a new event type or format gets a new folder. Their credentials open nothing else.
import { copyFileSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CREDENTIAL_EVENT_TYPES, SESSION_EVENT_TYPES, WORKSPACE_EVENT_TYPES } from '@turnlog/domain';
import Database from 'libsql';
import { expectStatus, NO_WORKER, note, sessionAt, useServer } from './support/api.js';
import { expectIntactChain } from './support/chain.js';
import { clockShiftedBy, newDataDir } from './support/server.js';
import { sqlite, type Store } from './support/stores.js';
import { type Client, logIn } from './support/team.js';

const FIXTURES = 'apps/server/test/fixtures';

const fixtures = readdirSync(FIXTURES).map((name) => ({
  name,
  answers: JSON.parse(readFileSync(join(FIXTURES, name, 'answers.json'), 'utf8')),
  copyLog: (dataDir: string) => copyFileSync(join(FIXTURES, name, 'log.db'), join(dataDir, 'log.db')),
}));

/** Read without the product, and from a copy, since SQLite writes beside a file that it opens. */
async function storedLines({ copyLog }) {
  const dataDir = await newDataDir();
  copyLog(dataDir);
  const db = new Database(join(dataDir, 'log.db'));
  const rows: any[] = db.prepare('SELECT stream, CAST(lines AS TEXT) AS text FROM appends').all();
  db.close();
  rmSync(dataDir, { recursive: true });
  return rows.flatMap(({ stream, text }) => text.match(/[^\n]+/g).map((line) => ({ stream, line })));
}

it.each([
  ['session-', SESSION_EVENT_TYPES],
  ['workspace', WORKSPACE_EVENT_TYPES],
  ['credentials', CREDENTIAL_EVENT_TYPES],
])('has every event type of the %s streams in a fixture', async (prefix, knownTypes) => {
  const storedTypes = (await Promise.all(fixtures.map(storedLines)))
    .flat()
    .filter(({ stream }) => stream.startsWith(prefix))
    .map(({ line }) => JSON.parse(line).type);
  expect(knownTypes).not.toHaveLength(0);
  expect([...knownTypes].filter((type) => !storedTypes.includes(type))).toEqual([]);
});

// A later build may add members to an answer, so these match and do not equal.
describe.each(fixtures)('the released log $name', (fixture) => {
  const { writtenAt, owner, callers, retries, reads, changesBySeq } = fixture.answers;
  const store: Store = {
    ...sqlite,
    install(dataDir) {
      fixture.copyLog(dataDir);
      return sqlite.install(dataDir);
    },
  };
  // A minute after its last event, whatever the date: its logins and idempotency keys have not expired.
  const clock = clockShiftedBy(Math.round((Date.parse(writtenAt) - Date.now()) / 1000) + 60);
  const api = useServer(store, { ...NO_WORKER, env: { ...clock, TURNLOG_OWNER_KEY: owner.key } });
  const sessions = Object.keys(changesBySeq).map((id) => sessionAt(id));

  let loggedIn: Client;
  beforeAll(async () => {
    loggedIn = await logIn(api, owner.email, owner.password);
  });

  it('gives each session as it stood at every seq, and as it stands', async () => {
    for (const { id, v1 } of sessions) {
      const expected = {};
      for (const [index, changes] of changesBySeq[id].entries())
        expect(await api.read(`${v1}?atSeq=${index + 1}`)).toMatchObject(Object.assign(expected, changes));
      expect(await api.read(v1)).toMatchObject(expected);
    }
  });

  it('gives the same lists, turns, receipts, usage, users, keys, catalog and limits', async () => {
    // Its checkpoints recorded no list of outputs.
    if (fixture.name === 'format-1') reads['/v1/limits'].usage.outputs.complete = false;
    for (const [path, answer] of Object.entries(reads))
      expect({ [path]: await loggedIn.read(path) }).toMatchObject({ [path]: answer });
  });

  it.each(Object.keys(callers))('treats %s as before', async (name) => {
    const { secret, status, sees } = callers[name];
    const answer = await api.get('/v1/sessions?limit=100', { authorization: `Bearer ${secret}` });
    expect(expectStatus(answer, status).items?.map(({ id }) => id)).toEqual(sees);
  });

  it('answers a retried request as the first time, and writes nothing', async () => {
    const before = await api.overview();
    for (const { path, key, body, status, answer } of retries)
      expect(expectStatus(await api.post(path, body, { 'idempotency-key': key }), status)).toMatchObject(
        answer,
      );
    expect(await api.overview()).toEqual(before);
  });

  it('serves every event as it was stored', async () => {
    const stored = await storedLines(fixture);
    for (const session of sessions) {
      const own = stored.filter(({ stream }) => stream === `session-${session.id}`);
      expect(await api.lines(session)).toEqual(own.map(({ line }) => line));
    }
  });

  it('goes on: each open session takes an event into its chain', async () => {
    const open = (await api.overview()).sessions.filter(({ closed_at }) => closed_at === null);
    expect(open).not.toEqual([]);
    for (const { id, project_id, next_seq } of open) {
      const session = sessionAt(id, project_id);
      expect((await api.append(session, note())).seq).toBe(next_seq);
      expectIntactChain(await api.lines(session));
    }
  });
});
