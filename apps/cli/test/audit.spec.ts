import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename } from 'node:path';
import { readSession } from '@turnlog/audit';
import { runView } from '@turnlog/domain';
import { useFiles } from '../../../libs/audit/test/exports.js';
import { note, range, type SessionPaths, UNKNOWN_ID, useServer } from '../../server/test/support/api.js';
import { HELD_STILL, ManualWorker, USAGE } from '../../server/test/support/manual-worker.js';
import { until } from '../../server/test/support/server.js';
import { sqlite } from '../../server/test/support/stores.js';
import { addUser, issueKey, remove } from '../../server/test/support/team.js';
import { startCli } from './run.js';

const INPUT = '{"account":1915883588174806058,"amount":1.10}';

const api = useServer(sqlite, HELD_STILL);
const { folder, newPath, save } = useFiles();
const start = (args: string[], url = api.server.url) =>
  startCli(['audit', ...args], { TURNLOG_URL: url, TURNLOG_KEY: api.server.key });
const audit = (...args: string[]) => start(args).done;
const fails = (text: string, code = 1) => ({ code, stdout: '', stderr: expect.stringContaining(text) });
const filesFor = (path: string) => readdirSync(folder).filter((name) => name.startsWith(basename(path)));

const file = newPath();
let session: SessionPaths;
let approver: { name: string; keyId: string };
let text: string;
let tampered: string;

beforeAll(async () => {
  const admin = await addUser(api, 'admin');
  const key = await issueKey(admin, ['sessions:approve'], { name: 'laptop' });
  approver = { name: admin.email.split('@')[0], keyId: key.id };

  session = await api.startSession('pay the bill\x1b[2J\n     9  forged\u2028');
  const lease = await new ManualWorker([api]).run(session);
  await lease.write({ type: 'tool_use', payload: { id: 't', name: 'Pay', input: {} } });
  const request_id = await lease.ask(`{"kind":"permission","tool":"Pay","input":${INPUT}}`);
  await key.accepted(`${session.v1}/answers`, { request_id, kind: 'permission', action: 'allow' });
  await lease.write({ type: 'assistant', payload: { text: 'paid' } }, note());
  await api.control(session, 'pause', { reason: 'lunch' });
  await api.control(session, 'resume');
  await lease.end({ usage: USAGE });
  await api.send(session, 'again');
  await lease.start('2');
  await api.control(session, 'terminate');
  await lease.release();
  await api.untilSession(session, { admission_state: 'recovery_required' });
  await api.control(session, 'recovery-decisions', {
    decision: 'abandon',
    target_turn_id: '2',
    reason: 'not needed',
  });
  await api.control(session, 'close');
  await remove(admin, `/v1/api-keys/${key.id}`);

  const { code, stderr } = await audit('export', '--out', file);
  if (code !== 0) throw new Error(stderr);
  text = readFileSync(file, 'utf8');
  tampered = save(text.replace('"paid"', '"kept"'));
});

describe('export', () => {
  it('writes a private file, and never overwrites one', async () => {
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(await audit('export', '--out', file)).toMatchObject(fails('exists already'));
    expect(readFileSync(file, 'utf8')).toBe(text);
    expect(filesFor(file)).toHaveLength(1);
  });

  it('leaves nothing for an unknown session', async () => {
    const out = newPath();
    expect(await audit('export', '--session', UNKNOWN_ID, '--out', out)).toMatchObject(fails('not found'));
    expect(filesFor(out)).toEqual([]);
  });

  it.each([
    ['ends early', (response: ServerResponse) => response.end()],
    ['is cut', (response: ServerResponse) => response.destroy()],
    ['is interrupted', undefined],
  ])('leaves nothing when the download %s', async (_, finish) => {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    const out = newPath();
    const { child, done } = start(
      ['export', '--out', out],
      `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    );
    const [, response] = await once(server, 'request');
    response
      .writeHead(200, { 'content-type': 'application/x-ndjson' })
      .write(text.slice(0, text.indexOf('\n') + 1));
    await until(() => filesFor(out).some((name) => statSync(`${folder}/${name}`).size > 0));
    if (finish) finish(response);
    else child.kill('SIGINT');
    expect(await done).toMatchObject(finish ? fails('before its manifest') : { code: null });
    expect(filesFor(out)).toEqual([]);
    server.close().closeAllConnections();
  });
});

describe('verify', () => {
  it('accepts an export that extends one of a session', async () => {
    const earlier = save((await audit('export', '--session', session.id, '--out', '-')).stdout);
    const { code, stdout } = await audit('verify', file, '--against', earlier);
    expect({ code, stdout }).toEqual({
      code: 0,
      stdout: expect.stringMatching(/verifies: \d+ events in 2 streams.*\nIt only extends/),
    });
    const one = await audit(
      'verify',
      earlier,
      '--against',
      file,
      '--session',
      session.id.toLowerCase(),
      '--json',
    );
    expect(JSON.parse(one.stdout)).toMatchObject({
      ok: true,
      session_id: session.id,
      against: { stream_count: 2, compared_stream_count: 1 },
    });
  });

  it('exits 1 with a finding, and 2 on wrong usage', async () => {
    const lines = text.split('\n');
    const line = lines.findIndex((candidate) => candidate.includes('"paid"')) + 1;
    const { seq } = JSON.parse(lines[line - 1]);
    expect(await audit('verify', tampered)).toMatchObject(
      fails(`session ${session.id}, seq ${seq} (line ${line}) was edited`),
    );
    const { code, stdout } = await audit('verify', tampered, '--json');
    expect({ code, ...JSON.parse(stdout) }).toMatchObject({
      code: 1,
      ok: false,
      kind: 'edited',
      session_id: session.id,
      seq,
      line,
    });
    expect(await audit('verify', file, '--session', session.id)).toMatchObject(fails('needs --against', 2));
  });

  it('agrees with the independent verifier, which the docs show whole', () => {
    const script = 'examples/verify-export.mjs';
    const run = (path: string) => spawnSync(process.execPath, [script, path], { encoding: 'utf8' });
    expect(run(save(`\uFEFF${text.replaceAll('\n', '\r\n')}\r\n`))).toMatchObject({
      status: 0,
      stdout: 'verified\n',
    });
    expect(run(tampered)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`${session.id} breaks at`),
    });
    expect(run(save(text.replace(/.*\n(?=.*\n$)/, '')))).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('workspace ends elsewhere'),
    });
    expect(readFileSync('docs/audit.md', 'utf8')).toContain(readFileSync(script, 'utf8'));
  });
});

describe('state', () => {
  it("equals the server's answer at every seq", async () => {
    const live = await api.read(session.v1);
    expect(live.next_seq).toBeGreaterThan(25);
    for (const atSeq of range(1, live.next_seq - 1))
      expect(runView(await readSession(file, session.id, { atSeq }))).toEqual(
        await api.read(`${session.v1}?atSeq=${atSeq}`),
      );

    const state = async (...args: string[]) =>
      JSON.parse((await audit('state', file, '--session', session.id.toLowerCase(), ...args)).stdout);
    expect(await state()).toEqual(live);
    expect(await state('--at-seq', '7')).toEqual(await api.read(`${session.v1}?atSeq=7`));
  });

  it('refuses a session or a seq that the file lacks, and a file that does not verify', async () => {
    await expect(readSession(file, UNKNOWN_ID)).rejects.toThrow('holds no session');
    await expect(readSession(file, session.id, { atSeq: 999 })).rejects.toThrow('its last seq is');
    expect(await audit('state', tampered, '--session', session.id, '--at-seq', '1')).toMatchObject(
      fails('was edited'),
    );
  });
});

describe('report', () => {
  it('tells who did what, and keeps what they wrote in its place', async () => {
    const { stdout } = await audit('report', file, '--session', session.id);
    const { name, keyId } = approver;
    expect(stdout.replace(/\n {8,}/g, ' | ')).toContain(
      `"${name}" <${name}@example.com> with key "laptop" (key:${keyId}) | request   1: allowed by key:${keyId} | Pay ${INPUT}\n`,
    );
    const { cost } = await api.read(`${session.v1}/usage`);
    for (const told of [
      'pay the bill\\u001b[2J',
      'paid',
      '(lunch)',
      'abandon of turn 2',
      `$${cost.amount_usd} for 1 input`,
      '1 note',
    ])
      expect(stdout).toContain(told);
    expect(stdout).not.toContain('\x1b');
    expect(stdout).not.toMatch(/^ {5}9 {2}forged/m);
  });

  it('gives the same as JSON, with numbers as written', async () => {
    const { stdout } = await audit('report', file, '--session', session.id, '--json');
    const report = JSON.parse(stdout);
    const answer = report.events.find(({ type }: any) => type === 'request.resolved');
    expect(answer).toMatchObject({ payload: { action: 'allow' }, request: { tool: 'Pay' } });
    expect(report.callers[answer.by]).toMatchObject({
      user: { name: approver.name },
      key: { name: 'laptop' },
    });
    expect(report.usage).toEqual(await api.read(`${session.v1}/usage`));
    expect(stdout).toContain(INPUT);
  });

  it('refuses a file that does not verify', async () => {
    expect(await audit('report', tampered, '--session', session.id)).toMatchObject(fails('was edited'));
  });
});
