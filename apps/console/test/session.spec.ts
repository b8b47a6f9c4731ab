import { createHash } from 'node:crypto';
import { text } from 'node:stream/consumers';
import type { Locator, Page } from 'playwright-core';
import {
  expectStatus,
  note,
  range,
  type SessionPaths,
  UNKNOWN_ID,
  useServer,
} from '../../server/test/support/api.js';
import {
  HELD_STILL,
  type HeldLease,
  ManualWorker,
  PERMISSION,
  USAGE,
} from '../../server/test/support/manual-worker.js';
import { until } from '../../server/test/support/server.js';
import { sqlite } from '../../server/test/support/stores.js';
import { newUser } from '../../server/test/support/team.js';
import { describeInBrowser, expectAccessible, PHONE, useBrowser } from './browser.js';

const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>';

const say = (text: string) => ({ type: 'assistant', payload: { text } });
const delta = (text: string) => ({ type: 'assistant_delta', payload: { text } });
const use = (id: string, name: string, input: unknown) => ({
  type: 'tool_use',
  payload: { id, name, input },
});
const result = (tool_use_id: string, fields: object) => ({
  type: 'tool_result',
  payload: { tool_use_id, ...fields },
});

const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
const press = (within: Page | Locator, name: string) =>
  within.getByRole('button', { name, exact: true }).click();
const sees = (within: Page | Locator, words: string | RegExp) => within.getByText(words).first().waitFor();
const speeches = (page: Page) => page.locator('.is-speech').allTextContents();

describeInBrowser('a session in the console', () => {
  const api = useServer(sqlite, HELD_STILL);
  const worker = new ManualWorker([api]);
  const open = useBrowser(api);

  async function running(message = 'hello', fields = {}) {
    const session = await api.startSession(message, fields);
    return { session, lease: await worker.run(session), path: `/sessions/${session.id}` };
  }

  const messagesOf = async ({ v1 }: SessionPaths) =>
    (await api.read(`${v1}/turns`)).items.map(({ message }) => message);

  async function upload(lease: HeldLease, content: string) {
    const sha256 = createHash('sha256').update(content).digest('hex');
    const headers = { 'content-type': 'application/octet-stream' };
    expectStatus(await api.request('PUT', `${lease.path}/blobs/files/${sha256}`, content, headers), 204);
    return sha256;
  }

  it('sends a message once however often it is retried, and cancels one that waits', async () => {
    const { session, lease, path } = await running();
    const page = await open(path);
    const box = page.getByRole('textbox', { name: 'Message' });
    await box.fill('one');
    await box.dispatchEvent('keydown', { key: 'Enter', isComposing: true });
    await box.press('Shift+Enter');
    await box.pressSequentially('two');

    // The server takes it, and its answer is lost.
    await page.route('**/messages', async (route) => (await route.fetch(), route.abort()));
    await box.press('Enter');
    await sees(page.getByRole('alert'), 'does not answer');
    await page.unrouteAll();
    await page.getByRole('link', { name: 'Log', exact: true }).click();
    await page.getByRole('link', { name: 'Conversation' }).click();
    expect(await box.inputValue()).toBe('one\ntwo');
    let release!: () => void;
    const held = new Promise<void>((resolve) => (release = resolve));
    await page.route('**/messages', (route) => held.then(() => route.continue()));
    await box.press('Enter');
    await page.getByRole('link', { name: 'Sessions', exact: true }).click();
    await box.waitFor({ state: 'detached' });
    await page.goBack();
    expect(await box.inputValue()).toBe('one\ntwo');
    release();
    await until(async () => (await box.inputValue()) === '');
    await box.fill('unwanted');
    await press(page, 'Send');
    await press(page, 'Cancel turn 3');
    await sees(page, 'Cancelled before it ran');
    expect(await messagesOf(session)).toEqual(['hello', 'one\ntwo', 'unwanted']);

    await lease.end();
    await lease.start('2');
    await lease.write(say('Answered'));
    await sees(page, 'Answered');
    expect(await page.locator('.bubble').allTextContents()).toEqual(['hello', 'unwanted', 'one\ntwo']);
    expect(await page.getByLabel('Queued messages').count()).toBe(0);
  });

  it('allows, denies and answers, showing the input as it was written', async () => {
    const { lease, path } = await running();
    const page = await open(path, PHONE);
    const input = '{"id":12345678901234567890,"rate":1.10,"to":"a\u202eb\u200b","id":{}}';
    const first = await lease.ask(`{"kind":"permission","tool":"Pay","input":${input}}`);
    expect(await region(page, 'Approval').locator('pre').textContent()).toBe(
      '{\n  "id": 12345678901234567890,\n  "rate": 1.10,\n  "to": "a\\u202eb\\u200b",\n  "id": {}\n}',
    );
    await press(page, 'Allow');
    await sees(page, /^Allowed by Owner #\w+$/);
    await region(page, 'Approval').waitFor({ state: 'detached' });
    expect(await lease.resolution(first)).toMatchObject({ action: 'allow' });

    const second = await lease.ask(PERMISSION);
    const options = ['Red', 'Blue'].map((label) => ({ option_id: label[0], label }));
    const third = await lease.ask({
      kind: 'question',
      questions: [
        { question_id: 'colour', prompt: 'Which colour?', options, multi_select: false },
        { question_id: 'why', prompt: 'Why?', options: [], multi_select: false },
      ],
    });
    await page.getByLabel('Blue').check();
    await press(page, 'Answer');
    await sees(page.getByRole('alert'), 'Each question needs');
    await expectAccessible(page);
    await page.getByLabel('Your answer').fill('Calm');
    await press(page, 'Answer');
    await page.locator('[aria-label=Approval]:focus').waitFor();
    await page.getByLabel('Reason').fill('Not now');
    await press(page, 'Deny');
    await sees(page, /^Answered by .*: Blue; Calm$/);
    await sees(page, /^Denied by .*: Not now$/);
    expect(await lease.resolution(second)).toMatchObject({ action: 'deny', reason: 'Not now' });
    expect((await lease.resolution(third)).answers).toMatchObject([
      { selected_option_ids: ['B'] },
      { free_text: 'Calm' },
    ]);
  });

  it('interrupts, pauses, resumes and closes, and tells of a control that was overtaken', async () => {
    const { session, lease, path } = await running();
    const page = await open(path);
    const controls = () =>
      page.getByRole('group', { name: 'Controls' }).getByRole('button').allTextContents();
    await press(page, 'Pause');
    await sees(page, 'The session is pausing.');
    await api.control(session, 'resume');
    await sees(page.getByRole('alert'), 'The pause did not take effect.');

    await press(page, 'Interrupt');
    await sees(page, 'Interrupt requested by');
    await lease.end();
    await sees(page, 'Turn 1 was interrupted');
    await lease.release();
    await press(page, 'Pause');
    await sees(page, 'The session is paused.');
    expect(await controls()).toEqual(['Resume', 'Terminate', 'Close']);
    // The second click of a double click does nothing, or the next would find no button.
    await page.getByRole('button', { name: 'Resume' }).dispatchEvent('click', { detail: 2 });
    expect((await api.read(session.v1)).admission_state).toBe('paused');
    await press(page, 'Resume');
    const restored = await worker.claim(session);
    await restored.ready();
    await restored.release();
    await sees(page, 'Enter sends.');

    await press(page, 'Close');
    await press(page, 'Close the session');
    await sees(page, 'The session is closed.');
    expect(await controls()).toEqual([]);
  });

  it('refuses a dialog that was opened at an earlier revision, and keeps what was typed', async () => {
    const { session, path } = await running();
    const page = await open(path);
    await press(page, 'Terminate');
    const dialog = page.getByRole('dialog');
    await sees(dialog, 'Turn 1 is running.');
    await dialog.getByLabel('Reason').fill('Stuck');
    await api.control(session, 'pause');
    await sees(page, 'The session is pausing.');
    await press(page, 'Terminate the session');
    await dialog.getByRole('alert').waitFor();
    expect(await dialog.getByLabel('Reason').inputValue()).toBe('Stuck');
    expect((await api.read(session.v1)).admission_state).toBe('pausing');
  });

  it('does not move a session whose profile was changed while the dialog was open', async () => {
    for (const id of ['first', 'theirs', 'mine'])
      expectStatus(await api.request('PUT', `/v1/profiles/${id}`, {}), 200);
    const session = await api.startSession('hello', { profile_id: 'first' });
    await api.request('PUT', '/v1/profiles/first', { model: 'changed' });
    const page = await open(`/sessions/${session.id}`);
    await press(page, 'Move to another profile');
    const dialog = page.getByRole('dialog');
    await dialog.getByLabel('Profile').selectOption('mine');

    // The page is shown both changes at once, so that the notice stays, and the dialog with it.
    let release!: () => void;
    const held = new Promise<void>((resolve) => (release = resolve));
    await page.route(`**${session.v1}`, (route) => held.then(() => route.continue()));
    await api.accepted(`${session.v1}/profile`, { profile_id: 'theirs', expected_revision: 0 });
    await api.request('PUT', '/v1/profiles/theirs', { model: 'changed' });
    release();
    await sees(page.locator('.heading'), 'Profile theirs');

    await press(page, 'Move');
    await sees(dialog.getByRole('alert'), 'the revision is 1');
    expect((await api.read(session.v1)).profile_id).toBe('theirs');
  });

  it('keeps people’s appended words apart, and shows costly Markdown as text', async () => {
    const session = await api.openSession();
    await api.append(session, delta('From the key'));
    const page = await open(`/sessions/${session.id}`, { viewport: { width: 1000, height: 1400 } });
    const append = (text: string) =>
      page.request.post(`/projects/default/sessions/${session.id}/events`, {
        data: [{ ...say(text), actor: { kind: 'agent', id: 'any' } }],
        headers: { origin: api.server.url },
      });
    await append('From the owner');
    await sees(page, 'From the owner');
    expect(await speeches(page)).toEqual([
      expect.stringContaining('From the key'),
      expect.stringContaining('From the owner'),
    ]);

    const table = `${'|a'.repeat(200)}\n${'|-'.repeat(200)}\n${'b\n'.repeat(500)}`;
    for (const costly of [table, '- c\n'.repeat(12_000), '`d'.repeat(24_000)]) {
      await append(costly);
      await page.locator('.is-speech .plain', { hasText: costly.slice(0, 3) }).waitFor();
    }
  });

  it('shows nothing of an earlier login once another tab has signed in', async () => {
    const user = newUser();
    expectStatus(await api.post('/v1/users', user), 201);
    await api.openSession(await api.createProject(), { name: 'Private plans' });
    const page = await open('/');
    await sees(page, 'Private plans');
    await page.route(/\/v1\/sessions/, () => {});
    await page.request.post('/v1/auth/login', {
      data: { email: user.email, password: user.password },
      headers: { origin: api.server.url },
    });
    await page.evaluate(`document.dispatchEvent(new Event('visibilitychange', { bubbles: true }))`);
    await sees(page.locator('.who'), user.name);
    expect(await page.getByText('Private plans').count()).toBe(0);
  });

  it('offers a recovery decision to an admin, and not to a member', async () => {
    const user = newUser();
    const { id } = expectStatus(await api.post('/v1/users', user), 201);
    const project_id = await api.createProject();
    await api.request('PUT', `/projects/${project_id}/members/${id}`);
    const { session, lease, path } = await running('hello', { project_id });
    const page = await open(path);
    await press(page, 'Terminate');
    await press(page, 'Terminate the session');
    await sees(page, 'Terminate requested by');
    await lease.release();

    const member = await open(path, { user: { email: user.email, password: user.password } });
    await sees(region(member, 'Attention'), 'Ask an admin');
    expect(await region(member, 'Attention').getByRole('button').count()).toBe(0);

    await press(page, 'Confirm it completed');
    await page.getByLabel('Reason').fill('It was pushed');
    await page.getByLabel('Evidence').fill('4f2a9c1');
    await press(page, 'Decide');
    await sees(page, 'It was pushed (evidence: 4f2a9c1)');
    expect((await api.read(`${session.v1}/turns/1`)).status).toBe('completed');
  });

  it('raises a budget, takes a changed profile, and offers outputs', async () => {
    const { session, lease, path } = await running();
    const page = await open(path);
    await sees(region(page, 'Usage'), 'Incomplete');
    const files = [
      { path: 'workspace/out/a b/#1?.txt', bytes: 4, blobs: [await upload(lease, 'kept')] },
      { path: 'workspace/out/huge', bytes: 2 ** 27, blobs: [] },
    ];
    const manifest = files.map((file) => JSON.stringify({ type: 'file', mode: 0o644, ...file })).join('\n');
    await lease.end({
      usage: { ...USAGE, cost_usd: '30' },
      checkpoint_manifest: await upload(lease, manifest),
    });

    await press(page, 'Raise the budget');
    await page.getByLabel('Cost limit').fill('40.5');
    await press(page, 'Save');
    await sees(region(page, 'Usage'), /^\$30.00 of \$40.50$/);
    await region(page, 'Attention').waitFor({ state: 'detached' });

    expectStatus(await api.request('PUT', '/v1/profiles/fake', { request_timeout_seconds: 900 }), 200);
    await press(page, 'Take the new settings');
    await press(page, 'Take them');
    await region(page, 'Attention').waitFor({ state: 'detached' });
    expect((await api.read(session.v1)).attention).toBeNull();

    await sees(region(page, 'Outputs'), 'Omitted');
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      region(page, 'Outputs').getByRole('link').click(),
    ]);
    expect(await text(await download.createReadStream())).toBe('kept');
  });

  it('misses and doubles nothing over a reload, a restart and a hidden tab in the middle of a turn', async () => {
    const { session, lease, path } = await running();
    await api.send(session, 'Queued long ago');
    let said = '';
    async function sayMore(pieces: number) {
      const words = range(1, pieces).map((n) => `${said.length}.${n},`);
      said += words.join('');
      await lease.write(...words.map(delta));
    }
    const caughtUp = () => until(async () => (await speeches(page)).join('|') === said);

    await sayMore(5);
    const page = await open(path);
    await caughtUp();
    // More than a first page holds.
    await sayMore(300);
    await page.reload();
    await sayMore(5);
    await caughtUp();
    await sees(page.getByLabel('Queued messages'), 'Queued long ago');

    await api.server.stop('SIGKILL');
    await sees(page, 'Reconnecting');
    await api.server.start();
    await page.getByText('Reconnecting').waitFor({ state: 'detached' });
    await sayMore(5);
    await caughtUp();

    const hide = (value: boolean) =>
      page.evaluate(`Object.defineProperty(document, 'hidden', { value: ${value}, configurable: true });
        document.dispatchEvent(new Event('visibilitychange'))`);
    await Promise.all([
      page.waitForEvent('requestfailed', (request) => request.url().includes('/events')),
      hide(true),
    ]);
    await sayMore(5);
    await hide(false);
    await caughtUp();

    await lease.write(say('The whole answer'));
    await lease.end();
    await sees(page, 'Turn 1 completed');
    expect(await speeches(page)).toEqual(['The whole answer']);
  });

  it('keeps markup as text, and is not broken by any payload', async () => {
    const { session, lease, path } = await running(MARKUP);
    const sha256 = 'a'.repeat(64);
    await api.append(session, [
      ...['assistant', 'tool_use', 'tool_result', 'thought', 'plan', 'constructor'].map((type) => ({
        type,
        payload: { text: { toString: 1 }, name: [], entries: [null], blob: 7 },
      })),
      use('odd', 'Odd', null),
      say('>'.repeat(20_000)),
    ]);
    await lease.write(
      use('1', MARKUP, { command: MARKUP }),
      result('1', { text: MARKUP, blob: { sha256, bytes: 2048 } }),
      say(
        `${MARKUP}\n\n[a](javascript:alert(1)) [b](/v1/users) [c](https://example.com) ![d](/d.png)\n\n| e |\n|-|\n| f |\n\n- [x] g`,
      ),
    );
    const page = await open(path, { viewport: { width: 1000, height: 1400 } });
    await press(page, 'Rename');
    await page.getByRole('textbox', { name: 'Title' }).fill(`${MARKUP}!`);
    await press(page, 'Save');
    await page.getByRole('heading', { name: `${MARKUP}! #${session.id}` }).waitFor();
    await page.locator('summary', { hasText: MARKUP }).click();
    await page.getByRole('link', { name: 'Download the whole result (2 KiB)' }).waitFor();

    const transcript = region(page, 'Transcript');
    expect(await transcript.locator('pre').last().textContent()).toBe(MARKUP);
    expect((await speeches(page)).at(-1)).toContain(MARKUP);
    expect(await transcript.getByRole('cell').allTextContents()).toEqual(['f']);
    expect(
      await transcript
        .getByRole('link')
        .evaluateAll((links) => links.map((link) => link.getAttribute('href'))),
    ).toEqual([`${session.v1}/blobs/${sha256}`, 'https://example.com']);
    expect(await page.locator('main img, main b').count()).toBe(0);
    await expectAccessible(page);

    await transcript.press('Home');
    expect(await page.locator('.bubble').textContent()).toBe(MARKUP);
    expect(await page.locator('.is-other').count()).toBe(6);
  });

  it('opens at the end, follows it, and holds the reader’s place on the way back to the start', async () => {
    const session = await api.openSession();
    const append = (from: number) =>
      api.append(
        session,
        range(from, from + 999).map((n) =>
          n % 5 ? note({ text: `Entry ${n}.` }) : say(`Entry ${n}.\n\nMore`),
        ),
      );
    await append(1);
    const page = await open(`/sessions/${session.id}`);
    const transcript = region(page, 'Transcript');
    await sees(page, 'Entry 1000.');
    // Enough for the oldest rows to be dropped.
    await append(1001);
    await append(2001);
    await sees(page, 'Entry 3000.');
    expect(await page.locator('.entry').count()).toBeLessThan(50);

    let release!: () => void;
    const held = new Promise<void>((resolve) => (release = resolve));
    await page.route(/throughSeq/, (route) => held.then(() => route.continue()));
    const toTop = () => transcript.evaluate((element) => element.scrollTo(0, 0));
    await toTop();
    await sees(page, 'Loading earlier events');
    const first = page.getByText(
      (await transcript
        .getByText(/^Entry/)
        .first()
        .textContent())!,
    );
    const before = await first.boundingBox();
    await api.append(session, say('The latest'));
    release();
    await page.getByText('Loading earlier events').waitFor({ state: 'detached' });
    await until(() => transcript.evaluate((element) => element.scrollTop > 1000));
    expect(Math.abs((await first.boundingBox())!.y - before!.y)).toBeLessThan(2);

    await until(async () => (await toTop(), page.getByText('Session created').isVisible()));
    expect((await transcript.getByText(/^Entry/).allTextContents()).slice(0, 6)).toEqual(
      range(1, 6).map((n) => `Entry ${n}.`),
    );
    await press(page, 'Go to the end');
    await sees(page, 'The latest');

    // An answer that grows is followed too.
    for (const word of ['Begun', 'Grown']) {
      await api.append(session, delta(`${'More\n\n'.repeat(30)}${word}\n\n`));
      await sees(page, word);
      await until(() =>
        transcript.evaluate((list) => list.scrollHeight - list.scrollTop - list.clientHeight < 2),
      );
    }
    await page.getByText('Go to the end').waitFor({ state: 'detached' });
  });

  it('says when there is no such session', async () => {
    const page = await open(`/sessions/${UNKNOWN_ID}`);
    await sees(page, 'There is no such session');
    await page.getByRole('link', { name: 'go to the sessions' }).click();
    expect(new URL(page.url()).pathname).toBe('/');
  });
});
