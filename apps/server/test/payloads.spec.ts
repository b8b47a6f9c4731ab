import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { NO_WORKER, type SessionPaths, useServer } from './support/api.js';
import { expectIntactChain, splitLine } from './support/chain.js';
import { linesOf } from './support/event-stream.js';
import { stores } from './support/stores.js';

// JSON text, since parsing it here would lose what is being tested.
const PAYLOADS = [
  String.raw`{"t":"a\u0000b\ud800","id":1915883588174806058}`,
  '{"n":[1.0,1.10,-0,0.1e-7,1E+400,-9007199254740993,0.30000000000000000000001]}',
  '{"__proto__":{"admin":true},"constructor":{"prototype":{"x":1}},"toJSON":1}',
  '{"b":1,"2":2,"a":3,"1":4,"":5}',
  String.raw`{"t":"  two  spaces \\\" , : } ] \\","u":"\n\ndata: x\r\nid: 9\n\n"}`,
  '{"t":"é 世界 👩‍👩‍👧 \u2028\u2029\u0085\ufeff\uffff"}',
  '{"payload":{"payload":[{"type":"x"}]},"actor":null}',
  '{}',
];

const eventWith = (payload: string) => `{"type":"note","payload":${payload}}`;

describe.each(stores)('payloads on $name', (store) => {
  const api = useServer(store, NO_WORKER);
  const storedPayloads = async (session: SessionPaths) =>
    (await api.lines(session)).slice(1).map((line) => splitLine(line).payload);

  it('are the bytes that were sent, in every read, also after a rebuild', async () => {
    const session = await api.openSession();
    for (const payload of PAYLOADS) await api.append(session, eventWith(payload));
    await api.append(session, `[${PAYLOADS.map(eventWith)}]`);
    const lines = await api.lines(session);
    expect(await storedPayloads(session)).toEqual([...PAYLOADS, ...PAYLOADS]);
    expectIntactChain(lines);

    const expectSameLinesInEveryRead = async () => {
      for (const path of [`${session.v1}/events`, `${session.lifecycle}/events`]) {
        const page = await api.get(path);
        const stream = await api.stream(path);
        expect(linesOf(await stream.take(lines.length))).toEqual(lines);
        await stream.close();
        for (const line of lines) {
          expect(page.text).toContain(line);
          expect((await api.get(`${path}/${JSON.parse(line).id}`)).text.trimEnd()).toBe(line);
        }
      }
      expect(await api.lines(session)).toEqual(lines);
    };
    await expectSameLinesInEveryRead();
    await api.rebuild();
    await expectSameLinesInEveryRead();
  });

  it('reach a live reader unchanged', async () => {
    const session = await api.openSession();
    const stream = await api.stream(`${session.v1}/events?afterSeq=1`);
    for (const payload of PAYLOADS) {
      await api.append(session, eventWith(payload));
      expect(splitLine((await stream.take(1))[0].data).payload).toBe(payload);
    }
    await stream.close();
  });

  it('lose the whitespace between tokens and keep what is inside strings', async () => {
    const session = await api.openSession();
    await api.append(
      session,
      '\r\n{ "payload" :\t{ "a b" : [ 1.50 ,\n{ } , " c " ]\r\n} , "type" : "note" }\n',
    );
    expect(await storedPayloads(session)).toEqual(['{"a b":[1.50,{}," c "]}']);
  });

  it('are found under a key that is written with escapes', async () => {
    const session = await api.openSession();
    await api.append(session, String.raw`{"type":"note","p\u0061yload":{"n":1.0}}`);
    expect(await storedPayloads(session)).toEqual(['{"n":1.0}']);
  });

  it('may follow a byte order mark', async () => {
    const session = await api.openSession();
    await api.append(session, Buffer.from(`\ufeff${eventWith('{"n":1.0}')}`));
    expect(await storedPayloads(session)).toEqual(['{"n":1.0}']);
  });

  it('of any JSON, however indented, are stored compact', async () => {
    const session = await api.openSession();
    const values = fc.jsonValue({ maxDepth: 4, stringUnit: 'binary' });
    const payloads = fc.sample(fc.dictionary(fc.string(), values), { seed: 1, numRuns: 200 });
    await api.append(
      session,
      JSON.stringify(
        payloads.map((payload) => ({ type: 'note', payload })),
        null,
        '\t',
      ),
    );
    expect(await storedPayloads(session)).toEqual(payloads.map((payload) => JSON.stringify(payload)));
  });

  it('of engine events keep odd text in messages, titles and names, also after a rebuild', async () => {
    const text = 'a\u0000b\ud800 \'";-- \\ <b> 世界';
    const projectId = await api.createProject(text);
    const session = await api.startSession(text, { title: text, project_id: projectId });
    const shown = async () => [
      (await api.read('/projects')).find(({ id }) => id === projectId).name,
      (await api.read(session.v1)).title,
      (await api.read(`/v1/sessions?project_id=${projectId}`)).items[0].title,
      (await api.read(`/projects/${projectId}/sessions`))[0].name,
      (await api.read(`${session.v1}/turns`)).items[0].message,
    ];

    expect(await shown()).toEqual(Array(5).fill(text));
    await api.rebuild();
    expect(await shown()).toEqual(Array(5).fill(text));
  });

  it('passes the chain check in the manual, which catches an edit', async () => {
    const session = await api.openSession();
    await api.append(session, `[${PAYLOADS.map(eventWith)}]`);
    const input = (await api.lines(session)).join('\n');
    const [, script] = /```js\n(.*?)```/s.exec(readFileSync('docs/events.md', 'utf8'));
    const check = (input) =>
      spawnSync(process.execPath, ['--input-type=module', '-e', script], { input, encoding: 'utf8' });

    expect(check(input)).toMatchObject({ status: 0, stderr: '' });
    expect(check(input.replace('"b":1', '"b":2')).stderr).toContain('The chain breaks at seq 5');
  });
});
