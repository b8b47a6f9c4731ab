import { verifyExport, verifyExtension } from '@turnlog/audit';
import { createHash } from 'node:crypto';
import { useFiles } from '../../../libs/audit/test/exports.js';
import { expectRefusal, expectStatus, NO_WORKER, range, UNKNOWN_ID, useServer } from './support/api.js';
import { stores } from './support/stores.js';
import { addUser, issueServiceKey, PASSWORD } from './support/team.js';

const EXPORT = '/v1/audit/export';
const BATCH = 100;
const MAX_CUTS = 6;
const AWKWARD = String.raw`{"n":1915883588174806058,"nul":"\u0000","half":"\ud800","hash":"x","__proto__":{"é":1.10}}`;

const { save } = useFiles();

describe.each(stores)('an export on $name', (store) => {
  const api = useServer(store, NO_WORKER);

  async function exported(query = '') {
    const answer = await api.get(EXPORT + query);
    expectStatus(answer, 200);
    expect(answer.headers.get('content-type')).toBe('application/x-ndjson');
    return { text: answer.text, file: save(answer.text) };
  }

  it('holds whole batches while writes go on, and each extends the one before', async () => {
    const sessions = await Promise.all(range(1, 3).map(() => api.openSession()));
    let previous = await exported();
    let isWriting = true;
    const writing = Promise.all(
      sessions.map(async (session) => {
        for (const _ of range(1, 8)) await api.appendNotes(session, BATCH);
      }),
    ).finally(() => (isWriting = false));
    const cuts = [];
    while (isWriting && cuts.length < MAX_CUTS) cuts.push(await exported());
    await writing;

    let lengths: number[] = [];
    for (const cut of [...cuts, await exported()]) {
      const { streams } = (await verifyExtension(cut.file, previous.file)).manifest;
      lengths = sessions.map(({ id }) => streams.find(({ sessionId }) => sessionId === id)!.lastSeq - 1);
      expect(lengths.map((length) => length % BATCH)).toEqual([0, 0, 0]);
      previous = cut;
    }
    expect(lengths).toEqual([8 * BATCH, 8 * BATCH, 8 * BATCH]);
  });

  it('holds users and keys, but no credential and no stream of the engine', async () => {
    const user = await addUser(api);
    const key = await issueServiceKey(api, ['audit']);
    expectStatus(await api.post('/v1/sessions', { message: 'hi' }, { 'idempotency-key': 'reserved' }), 201);
    const { text, file } = await exported();

    const { streams } = await verifyExport(file);
    const { sessions } = await api.overview();
    expect(streams.map(({ sessionId }) => sessionId).sort()).toEqual([
      ...sessions.map(({ id }) => id).sort(),
      'workspace',
    ]);
    expect(text).toContain(user.email);
    expect(text).toContain(key.id);
    const secrets = [key.secret, user.secret, api.server.key, PASSWORD];
    const digests = secrets.flatMap((secret) =>
      (['hex', 'base64url', 'base64'] as const).map((form) =>
        createHash('sha256').update(secret).digest(form),
      ),
    );
    expect([...secrets, ...digests, '$argon2', 'digest'].filter((secret) => text.includes(secret))).toEqual(
      [],
    );
  });

  it('gives the stored lines untouched, also for one session', async () => {
    const session = await api.openSession();
    await api.append(session, `{"type":"note","payload":${AWKWARD}}`);
    const stored = `${(await api.lines(session)).join('\n')}\n`;
    expect(stored).toContain(AWKWARD);

    const one = await exported(`?session_id=${session.id.toLowerCase()}`);
    const whole = await exported();
    expect(one.text.slice(0, stored.length)).toBe(stored);
    expect(whole.text.includes(stored)).toBe(true);
    expect((await verifyExtension(whole.file, one.file)).earlier).toMatchObject({
      sessionId: session.id,
      eventCount: 2,
    });
  });

  it('refuses an unknown session and a stray parameter', async () => {
    for (const id of [UNKNOWN_ID, 'credentials'])
      expectRefusal(await api.get(`${EXPORT}?session_id=${id}`), 404, 'NOT_FOUND', id);
    for (const query of ['session_id=', 'session=1'])
      expectRefusal(await api.get(`${EXPORT}?${query}`), 400, 'VALIDATION_FAILED', 'session');
  });
});
