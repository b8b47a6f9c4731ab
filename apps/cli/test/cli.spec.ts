import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Turnlog } from '@turnlog/sdk';
import {
  all,
  appendText,
  contentEvent,
  kill,
  sessionWith,
  SLOW_MESSAGE,
} from '../../../libs/sdk/test/support.js';
import { NO_WORKER, useServer } from '../../server/test/support/api.js';
import { until } from '../../server/test/support/server.js';
import { sqlite } from '../../server/test/support/stores.js';
import { startCli } from './run.js';

const api = useServer(sqlite);
let client: Turnlog;

beforeAll(() => {
  client = new Turnlog(api.server);
});

const start = (args: string[], env = {}, input?: string) =>
  startCli(
    args,
    { TURNLOG_URL: api.server.url, TURNLOG_KEY: api.server.key, TURNLOG_DATA: api.server.dataDir, ...env },
    input,
  );
const turnlog = (...args: string[]) => start(args).done;

const sessionIdIn = (text: string) => /turnlog replay (\w{26})/.exec(text)![1];
const jsonLines = (text: string) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
const oneLine = (pattern: RegExp) => expect.stringMatching(new RegExp(`^error: .*${pattern.source}.*\n$`));

async function answersOf(id: string) {
  const events = await all(client.sessions.events.list(id));
  return events.filter(({ type }) => type === 'assistant').map(({ payload }) => payload.text);
}

describe('send', () => {
  it('prints only the answer on stdout, and continues the session it names', async () => {
    const first = await turnlog('send', 'hello', 'there');
    const id = sessionIdIn(first.stderr);
    const second = await turnlog('send', '--session', id, 'again');

    expect([first.code, second.code]).toEqual([0, 0]);
    expect([first.stdout, second.stdout]).toEqual((await answersOf(id)).map((answer) => `${answer}\n`));
    expect(await all(client.sessions.turns.list(id))).toMatchObject([
      { message: 'hello there' },
      { message: 'again' },
    ]);
  });

  it('takes the message from stdin, and gives the turn as JSON', async () => {
    const project = await client.projects.create({ name: 'piped' });
    const { stdout, stderr } = await start(
      ['send', '--json', '--title', 'T', '--project', project.id, '-'],
      {},
      'one\ntwo',
    ).done;
    const turn = JSON.parse(stdout);
    expect(turn).toMatchObject({
      status: 'completed',
      message: 'one\ntwo',
      answer: (await answersOf(turn.session_id))[0],
    });
    expect(await client.sessions.get(turn.session_id)).toMatchObject({ title: 'T', project_id: project.id });
    expect(stderr).not.toContain('Replay');
  });

  it('fails when the turn does', async () => {
    const { code, stdout, stderr } = await turnlog('send', '--json', 'GATE-SPEC {');
    expect(JSON.parse(stdout)).toMatchObject({ status: 'failed', answer: '' });
    expect([code, stderr]).toEqual([1, oneLine(/Turn 1 ended failed/)]);
  });

  it('says which turn it is waiting behind', async () => {
    const { session_id: id } = await client.sessions.create({ message: SLOW_MESSAGE });
    await until(async () => (await client.sessions.get(id)).status === 'running');
    const { printed, done } = start(['send', '-s', id, 'next']);
    await until(() => printed.stderr.includes('Turn 2 is queued, waiting for turn 1 to end'));
    await kill(client, id);
    expect(await done).toMatchObject({ code: 1, stdout: '' });
  });

  it("passes on the server's refusal", async () => {
    const id = await sessionWith(client);
    await kill(client, id);
    expect(await turnlog('send', '-s', id, 'late')).toEqual({
      code: 1,
      stdout: '',
      stderr: oneLine(/SESSION_CLOSED/),
    });
  });
});

describe('sessions', () => {
  it('prints a table, newest first, and filters it', async () => {
    const older = await sessionWith(client, [], 'Tabled one');
    const newer = await sessionWith(client, [], 'Tabled two');
    await kill(client, older);

    const { stdout } = await turnlog('sessions', '-q', 'tabled');
    expect(
      stdout
        .trimEnd()
        .split('\n')
        .map((row) => row.split(/ {2,}/)),
    ).toEqual([
      ['ID', 'STATUS', 'STATE', 'ATTENTION', 'EVENTS', 'UPDATED (UTC)', 'TITLE'],
      [newer, 'idle', 'active', '-', '1', expect.any(String), 'Tabled two'],
      [older, 'stopped', 'closed', 'CLOSED_ABNORMALLY', '2', expect.any(String), 'Tabled one'],
    ]);
    const filters =
      '--status stopped --state closed --attention CLOSED_ABNORMALLY --project default --profile fake';
    const filtered = await turnlog('sessions', '--json', '-q', 'tabled', ...filters.split(' '));
    expect(jsonLines(filtered.stdout)).toEqual([await client.sessions.get(older)]);
  });

  it('says when the table is cut short, and never cuts JSON unasked', async () => {
    await Promise.all(Array.from({ length: 51 }, () => sessionWith(client, [], 'crowd')));
    const rowsOf = async (...flags: string[]) => {
      const { stdout, stderr } = await turnlog('sessions', '-q', 'crowd', ...flags);
      return [stdout.match(/crowd/g)!.length, stderr];
    };
    expect(await rowsOf()).toEqual([50, expect.stringContaining('--all')]);
    expect(await rowsOf('--all')).toEqual([51, '']);
    expect(await rowsOf('--json')).toEqual([51, '']);
    expect(await rowsOf('--limit', '2')).toEqual([2, '']);
  });

  it('succeeds when nothing matches', async () => {
    expect(await turnlog('sessions', '-q', 'no such title')).toEqual({
      code: 0,
      stdout: '',
      stderr: 'No sessions found.\n',
    });
  });
});

describe('replay', () => {
  it('prints a transcript', async () => {
    const sent = await turnlog('send', 'how are you');
    const { stdout } = await turnlog('replay', sessionIdIn(sent.stderr));
    expect(
      stdout
        .trim()
        .split('\n')
        .map((row) => row.trim().split(/ {2,}/).slice(1)),
    ).toEqual([
      ['session', expect.stringMatching(/^created .* in project default$/)],
      ['user', 'how are you'],
      ['agent', sent.stdout.trim()],
      ['turn 1', 'completed'],
    ]);
  });

  it('gives a pipe the stored bytes, and shows a person every digit', async () => {
    const id = await sessionWith(client);
    await appendText(
      api.server,
      id,
      'tool_use',
      '{"name":"Get","input":{"n":1915883588174806058,"s":"\u009b\\ud800"}}',
    );
    const headers = { authorization: `Bearer ${api.server.key}`, accept: 'application/x-ndjson' };
    const stored = await (
      await fetch(`${api.server.url}/v1/sessions/${id}/events?afterSeq=1`, { headers })
    ).text();

    expect(stored).toContain('1915883588174806058');
    expect(await turnlog('replay', id, '--json', '--after-seq', '1')).toEqual({
      code: 0,
      stdout: stored,
      stderr: '',
    });
    expect((await turnlog('replay', id)).stdout).toContain('1915883588174806058');
  });

  it('follows text as it streams, and ends with the session', async () => {
    const id = await sessionWith(client, [contentEvent('assistant_delta', { text: 'so far' })]);
    const { printed, done } = start(['replay', id, '--follow']);
    await until(() => printed.stdout.endsWith('so far'));
    await client.sessions.events.append(id, contentEvent('assistant', { text: 'so far, so good' }));
    await kill(client, id);
    expect(await done).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/agent +so far, so good\n +4 +session +closed abnormally \(killed\)\n$/),
    });
  });

  it.each([[[]], [['--json']], [['--follow']]])('is quiet when the pipe closes (%j)', async (flags) => {
    const id = await sessionWith(client, Array(3000).fill(contentEvent('note', { text: 'x'.repeat(400) })));
    const { child, done } = start(['replay', id, ...flags]);
    child.stdout.once('data', () => child.stdout.destroy());
    expect(await done).toMatchObject({ code: 0, stderr: '' });
  });

  it('fails for an unknown session', async () => {
    expect(await turnlog('replay', 'nope')).toEqual({ code: 1, stdout: '', stderr: oneLine(/NOT_FOUND/) });
  });
});

describe("users' and agents' text", () => {
  it('sends no control sequence to the terminal, and forges no entry', async () => {
    const text = 'a\u001b[2J\u009b31m\u0007\r\b\u007f\u202ez\n    99  user      forged';
    const sent = await turnlog('send', '--title', text, text);
    const id = sessionIdIn(sent.stderr);
    await client.sessions.events.append(id, [
      contentEvent('tool_use', { name: text, input: { text } }),
      contentEvent('tool_result', { text }),
      contentEvent('note', { [text]: text }),
    ]);
    await client.projects.sessions.transition('default', id, { status: 'closed_abnormally', reason: text });

    for (const { stdout } of [sent, await turnlog('replay', id), await turnlog('sessions', '-n', '1')]) {
      expect(stdout).toContain('a\\u001b[2J\\u009b31m');
      expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
    }
    expect((await turnlog('replay', id)).stdout).not.toMatch(/^ {4}99/m);
  });
});

describe('usage', () => {
  it.each([
    ['', 'Usage:'],
    ['sned hi', 'unknown command'],
    ['send', 'missing required argument'],
    ['send -', 'blank'],
    ['send --session= hi', 'blank'],
    ['send --session S --title T hi', 'cannot be used with'],
    ['sessions --status busy', 'Allowed choices'],
    ['sessions --limit 0', 'whole number'],
    ['replay S --after-seq 1.5', 'whole number'],
    ['cancel S', 'missing required argument'],
    ['interrupt S last', 'whole number'],
    ['recover S retry --reason r', 'Allowed choices'],
    ['recover S abandon', '--reason'],
    ['recover S confirm_completed --reason r', 'needs --evidence'],
    ['allow S', 'missing required argument'],
    ['answer S 1', 'an option or --text'],
    ['serve --colour', 'unknown option'],
  ])('is wrong for "%s"', async (line, cause) => {
    expect(await turnlog(...line.split(' ').filter(Boolean))).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(cause),
    });
  });

  it('prints the version and help', async () => {
    const { version } = JSON.parse(await readFile('package.json', 'utf8'));
    expect(await turnlog('--version')).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
    expect(await turnlog('replay', '--help')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('--after-seq'),
    });
  });

  it("loads none of the server's packages for a client command", async () => {
    const { stderr } = await start(['sessions', '-n', '1'], { NODE_DEBUG: 'esm' }).done;
    // A chunk of the bundle names each module that it holds.
    const urls = [...new Set(stderr.match(/file:[^\s']+\.m?js\b/g))];
    const chunks = await Promise.all(urls.map((url) => readFile(fileURLToPath(url), 'utf8')));
    const packages = [...urls, ...chunks].join('\n').match(/(?<=node_modules\/)[@\w-]+/g);
    expect(packages).toContain('commander');
    for (const name of ['@nestjs', '@prisma', 'libsql']) expect(packages).not.toContain(name);
  });
});

describe('reaching the server', () => {
  it('needs only the data folder', async () => {
    // Checked first, since without this file the command would call the default port.
    expect((await readFile(join(api.server.dataDir, 'server.url'), 'utf8')).trim()).toBe(api.server.url);
    const { code, stderr } = await startCli(['send', '--data', api.server.dataDir, 'hi'], {}).done;
    expect(code).toBe(0);
    expect(stderr).toContain(`turnlog replay ${sessionIdIn(stderr)} --data `);
  });

  it('names the key that is missing or wrong', async () => {
    const folder = join(api.server.dataDir, 'other');
    const withFolder = () => start(['sessions', '--data', folder], { TURNLOG_KEY: '' }).done;
    expect(await withFolder()).toMatchObject({ code: 1, stderr: oneLine(/No key in .*owner\.key/) });
    await mkdir(folder);
    await writeFile(join(folder, 'owner.key'), 'stale');
    expect(await withFolder()).toMatchObject({ code: 1, stderr: oneLine(/refused the key in .*owner\.key/) });
    expect(await start(['sessions'], { TURNLOG_KEY: 'wrong' }).done).toMatchObject({
      code: 1,
      stderr: oneLine(/refused the key in TURNLOG_KEY/),
    });
  });

  it('says so when none answers', async () => {
    await api.server.stop();
    const results = await Promise.all([
      turnlog('sessions'),
      turnlog('send', 'hi'),
      turnlog('replay', 'S', '--follow'),
    ]);
    await api.server.start();
    for (const result of results)
      expect(result).toEqual({ code: 1, stdout: '', stderr: oneLine(/No server answers at http/) });
  });
});

describe('a turn that no worker takes', () => {
  beforeAll(() => api.server.restart('SIGTERM', NO_WORKER));

  async function sendAndWait() {
    const { printed, done } = start(['send', 'anyone?']);
    await until(() => printed.stderr.includes('waiting for a worker for profile "fake"'));
    return { id: sessionIdIn(printed.stderr), done };
  }

  it('fails the command when it is cancelled', async () => {
    const { id, done } = await sendAndWait();
    await kill(client, id);
    expect(await done).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Turn 1 ended cancelled (session_closed)'),
    });
  });

  it('stays queued when --timeout runs out', async () => {
    const { code, stderr } = await turnlog('send', '--timeout', '1', 'anyone?');
    expect([code, stderr]).toEqual([1, oneLine(/has not ended after 1 s/)]);
    expect(await client.sessions.get(sessionIdIn(stderr))).toMatchObject({ status: 'queued' });
  });

  it('is answered once the server is back with a worker', async () => {
    const { done } = await sendAndWait();
    await api.server.restart('SIGTERM', {});
    expect(await done).toMatchObject({ code: 0, stdout: expect.stringContaining('anyone?') });
  });
});
