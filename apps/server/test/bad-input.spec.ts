import {
  type Answer,
  expectRefusal,
  expectStatus,
  NO_WORKER,
  note,
  type SessionPaths,
  sessionAt,
  UNKNOWN_ID,
  useServer,
} from './support/api.js';
import { anyStore, readModelStores } from './support/stores.js';

const KIB = 1024;

/** Each route that takes a body, with a good one. `{v1}` and `{lifecycle}` stand for a session's paths. */
const GOOD_BODIES = {
  'POST /v1/sessions': { message: 'hello' },
  'PATCH {v1}': { title: 'Title' },
  'POST {v1}/messages': { message: 'hello' },
  'POST /projects': { name: 'Name' },
  'POST /projects/default/sessions': { kind: 'criativa' },
  'POST /projects/default/repo-bootstraps': { repositoryId: 'repo-1' },
  'PATCH {lifecycle}': { name: 'Name' },
  'POST {lifecycle}/transition': { status: 'active' },
  'POST {lifecycle}/events': note(),
};

/** A route, a field, and values that it must not have. Undefined leaves it out. */
const BAD_FIELDS: [keyof typeof GOOD_BODIES, string, unknown[]][] = [
  ['POST /v1/sessions', 'message', [undefined, null, '', 7, ['hello'], {}]],
  ['POST /v1/sessions', 'title', [7, {}, 'x'.repeat(81)]],
  ['POST /v1/sessions', 'kind', ['other', '', 7, ['criativa']]],
  ['POST /v1/sessions', 'project_id', [7, {}]],
  ['POST /v1/sessions', 'profile_id', [7, ['fake']]],
  ['PATCH {v1}', 'title', [undefined, 7, []]],
  ['POST {v1}/messages', 'message', [undefined, null, '', true]],
  ['POST /projects', 'name', [undefined, null, '', '  ', 7]],
  ['POST /projects/default/sessions', 'kind', [undefined, null, 'other']],
  ['POST /projects/default/sessions', 'name', [7, 'x'.repeat(81)]],
  ['POST /projects/default/sessions', 'technical', [true]],
  ['POST /projects/default/repo-bootstraps', 'repositoryId', [undefined, null, '', 7]],
  ['PATCH {lifecycle}', 'name', [undefined, false, {}]],
  ['POST {lifecycle}/transition', 'status', [undefined, null, 'paused', 'constructor', 7]],
  ['POST {lifecycle}/transition', 'reason', [7, {}]],
  [
    'POST {lifecycle}/events',
    'type',
    [undefined, null, '', '9lives', 'a b', 'é', 'a\n', 'x'.repeat(129), ['a']],
  ],
  ['POST {lifecycle}/events', 'payload', [undefined, null, [], '{}', 7]],
  [
    'POST {lifecycle}/events',
    'actor',
    ['me', [], {}, { kind: 'robot', id: 'a' }, { kind: 'user', id: 7 }, { kind: 'user', id: 'a', hash: 'b' }],
  ],
  ['POST {lifecycle}/events', 'by', ['system']],
  ['POST {lifecycle}/events', 'seq', [2]],
];

const NOT_COUNTS = ['bad', '-1', '1.5', '1e3', '0x10', '9'.repeat(400), '%00'];
const BAD_QUERIES: [string, string, string[]][] = [
  ['GET {v1}/events', 'afterSeq', [...NOT_COUNTS, '1&afterSeq=2']],
  ['GET {lifecycle}/events', 'afterSeq', NOT_COUNTS],
  ['GET {v1}/events', 'limit', ['0', 'bad', '-1', '1.5']],
  ['GET {v1}/events', 'wait', ['bad', '-1']],
  ['GET {v1}/events', 'latest', ['maybe']],
  ['GET {v1}/events', 'after_seq', ['1']],
  ['GET {v1}', 'atSeq', ['0', ...NOT_COUNTS]],
  ['GET {v1}/turns', 'limit', ['0', 'bad']],
  ['GET {v1}/turns', 'cursor', ['bad', '%00', '-1']],
  ['GET /v1/sessions', 'status', ['bad', 'idle&status=queued']],
  ['GET /v1/sessions', 'admission_state', ['bad']],
  ['GET /v1/sessions', 'project_id', ['default%00']],
  ['GET /v1/sessions', 'profile_id', ['fake%00']],
  ['GET /v1/sessions', 'agent_id', ['%00']],
  ['GET /v1/sessions', 'q', ['a&q=b']],
  ['GET /v1/sessions', 'limit', ['0', 'bad']],
  ['GET /v1/sessions', 'cursor', ['bad', '%00', '9'.repeat(400)]],
  ['GET /v1/sessions', 'projectId', ['default']],
  ['GET /projects/default/sessions', 'limit', ['0', 'bad']],
  ['GET /projects/default/sessions', 'cursor', ['bad']],
  ['POST {lifecycle}/events', 'expectedNextSeq', NOT_COUNTS],
  ['POST {lifecycle}/events', 'expectedSeq', ['2']],
];

const payloadOfDepth = (depth: number) =>
  `{"type":"note","payload":{"a":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}}`;
const payloadOfBytes = (bytes: number) => note({ t: 'x'.repeat(bytes - '{"t":""}'.length) });

describe.each(readModelStores)('bad input on $name', (store) => {
  const api = useServer(store, NO_WORKER);

  let session: SessionPaths;
  beforeAll(async () => {
    session = await api.openSession();
  });

  function call(route: string, body?: unknown, headers = {}, target = session) {
    const [method, path] = route.replace(/\{(v1|lifecycle)\}/, (_, view) => target[view]).split(' ');
    return api.request(method, path, body, headers);
  }

  async function expectRefusedUnwritten(
    request: () => Promise<Answer>,
    status: number,
    code: string,
    field?: string,
  ) {
    const before = await api.overview();
    expectRefusal(await request(), status, code, field);
    expect(await api.overview()).toEqual(before);
  }

  // These are refused before any store is asked.
  if (anyStore.includes(store)) {
    it.each(BAD_FIELDS)(
      'to %s in %s is 400, names the field and writes nothing',
      async (route, field, values) => {
        for (const value of values) {
          const body = { ...GOOD_BODIES[route], [field]: value };
          await expectRefusedUnwritten(() => call(route, body), 400, 'VALIDATION_FAILED', field);
        }
      },
    );

    it.each(BAD_QUERIES)('to %s in ?%s is 400 and names the parameter', async (route, name, values) => {
      for (const value of values) {
        const request = () => call(`${route}?${name}=${value}`, GOOD_BODIES[route]);
        await expectRefusedUnwritten(request, 400, 'VALIDATION_FAILED', name);
      }
    });

    describe.each(Object.entries(GOOD_BODIES))('to %s', (route, good) => {
      const json = JSON.stringify(good);

      it('with an unknown field is 400', async () => {
        for (const field of ['surprise', '__proto__', 'constructor', 'toString']) {
          const body = `{"${field}":{"a":1},${json.slice(1)}`;
          await expectRefusedUnwritten(() => call(route, body), 400, 'VALIDATION_FAILED', field);
        }
      });

      it('that is no JSON object is 400', async () => {
        const invalidUtf8 = Buffer.from(json.replace(':"', ':"\xff'), 'latin1');
        for (const body of [undefined, '', json.slice(0, -1), `${json}x`, invalidUtf8])
          await expectRefusedUnwritten(() => call(route, body), 400, 'INVALID_JSON');
        for (const body of ['null', '7', '"text"', '[]', '[null]', `[[${json}]]`])
          await expectRefusedUnwritten(() => call(route, body), 400, 'VALIDATION_FAILED');
      });

      it('of another content type is 415', async () => {
        for (const type of ['text/plain', 'application/x-www-form-urlencoded'])
          await expectRefusedUnwritten(
            () => call(route, json, { 'content-type': type }),
            415,
            'UNSUPPORTED_MEDIA_TYPE',
          );
      });

      it('over 1 MiB is 413', async () => {
        await expectRefusedUnwritten(
          () => call(route, json.padEnd(1024 * KIB + 1)),
          413,
          'PAYLOAD_TOO_LARGE',
        );
      });
    });
  }

  it('is none in the good bodies above, even at 1 MiB and with a charset', async () => {
    for (const [route, good] of Object.entries(GOOD_BODIES)) {
      const headers = { 'content-type': 'application/json; charset=UTF-8' };
      const answer = await call(
        route,
        JSON.stringify(good).padEnd(1024 * KIB),
        headers,
        await api.openSession(),
      );
      expect([200, 201, 202]).toContain(answer.status);
    }
  });

  it('is none in a null for an optional field', async () => {
    const fields = { title: null, kind: null, project_id: null, profile_id: null, repository_id: null };
    const { id } = await api.startSession('hello', fields);
    expect(await api.read(sessionAt(id).v1)).toMatchObject({
      title: 'hello',
      kind: 'criativa',
      project_id: 'default',
    });
  });

  it.each([
    [
      'a message to start',
      'POST /v1/sessions',
      'message',
      (over) => ({ message: 'é'.repeat(128 * KIB) + 'x'.repeat(over) }),
    ],
    [
      'a later message',
      'POST {v1}/messages',
      'message',
      (over) => ({ message: 'é'.repeat(128 * KIB) + 'x'.repeat(over) }),
    ],
    ['a payload', 'POST {lifecycle}/events', 'payload', (over) => payloadOfBytes(512 * KIB + over)],
    [
      'a payload in a batch',
      'POST {lifecycle}/events',
      'payload',
      (over) => [note(), payloadOfBytes(512 * KIB + over)],
    ],
    ['a batch', 'POST {lifecycle}/events', '1000', (over) => Array(1000 + over).fill(note())],
  ])('begins one past the size limit of %s, with 413', async (_, route, named, bodyOver) => {
    const target = await api.openSession();
    await expectRefusedUnwritten(() => call(route, bodyOver(1), {}, target), 413, 'PAYLOAD_TOO_LARGE', named);
    expect([201, 202]).toContain((await call(route, bodyOver(0), {}, target)).status);
  });

  it('is 413 for a batch that fits in a body but not in one append', async () => {
    const target = await api.openSession();
    const append = (bytes) =>
      call('POST {lifecycle}/events', Array(1000).fill(payloadOfBytes(bytes)), {}, target);
    await expectRefusedUnwritten(() => append(900), 413, 'PAYLOAD_TOO_LARGE');
    expect(expectStatus(await append(500), 201)).toEqual({ firstSeq: 2, lastSeq: 1001 });
  });

  it('begins at a payload 129 levels deep, with 400', async () => {
    const target = await api.openSession();
    for (const wrap of [(event) => event, (event) => `[${event}]`]) {
      const append = (depth) => call('POST {lifecycle}/events', wrap(payloadOfDepth(depth)), {}, target);
      for (const depth of [129, 200_000])
        await expectRefusedUnwritten(() => append(depth), 400, 'VALIDATION_FAILED', 'payload');
      expectStatus(await append(128), 201);
    }
  });

  it('is 400 for deep nesting in any other field', async () => {
    const deep = '['.repeat(200_000) + ']'.repeat(200_000);
    await expectRefusedUnwritten(
      () => call('POST /v1/sessions', `{"message":${deep}}`),
      400,
      'VALIDATION_FAILED',
    );
    const event = `{"type":"note","payload":{},"actor":${deep}}`;
    await expectRefusedUnwritten(() => call('POST {lifecycle}/events', event), 400, 'VALIDATION_FAILED');
  });

  it('never gets a payload that is no object stored by naming the field twice', async () => {
    const target = await api.openSession();
    for (const members of ['"payload":7,"payload":{}', '"payload":{},"payload":7']) {
      const { status } = await call('POST {lifecycle}/events', `{"type":"note",${members}}`, {}, target);
      expect([201, 400]).toContain(status);
    }
    for (const { payload } of await api.events(target)) expect(payload).toEqual(expect.any(Object));
  });

  it.each([UNKNOWN_ID, 'nonsense', 'workspace', '%00', '..%2Fcredentials', '%C5%BF'.repeat(26)])(
    'as the unknown session id %s is 404 on every route',
    async (id) => {
      const writes = Object.keys(GOOD_BODIES).filter((route) => route.includes('{'));
      const reads = [
        '{v1}',
        '{v1}/events',
        '{v1}/turns',
        '{v1}/turns/1',
        '{v1}/usage',
        '{lifecycle}',
        '{lifecycle}/events',
      ];
      for (const route of [...writes, ...reads.map((path) => `GET ${path}`)])
        await expectRefusedUnwritten(
          () => call(route, GOOD_BODIES[route], {}, sessionAt(id)),
          404,
          'NOT_FOUND',
        );
    },
  );

  it('as an Idempotency-Key is 400', async () => {
    for (const key of ['', 'x'.repeat(256)]) {
      const request = () => call('POST {v1}/messages', { message: 'hello' }, { 'idempotency-key': key });
      await expectRefusedUnwritten(request, 400, 'VALIDATION_FAILED', 'Idempotency-Key');
    }
  });

  it('is judged before the session is looked up', async () => {
    expectRefusal(await call('POST {v1}/messages', {}, {}, sessionAt(UNKNOWN_ID)), 400, 'VALIDATION_FAILED');
  });

  it.each(['/v1', '/projects/default'])(
    'in a path under %s gets the error shape of that view',
    async (prefix) => {
      expectRefusal(await api.get(`${prefix}/no/such/route`), 404, 'NOT_FOUND');
      for (const id of ['%E0%A4%A', 'x'.repeat(300)])
        expectRefusal(await api.get(`${prefix}/sessions/${id}`), 400, 'VALIDATION_FAILED');
    },
  );

  it('gets a request_id of its own each time', async () => {
    const requestId = async () => (await call('POST /v1/sessions', {})).body.error.request_id;
    expect(await requestId()).not.toBe(await requestId());
  });
});
