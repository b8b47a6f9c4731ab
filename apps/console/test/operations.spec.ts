import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import Database from 'libsql';
import type { Page } from 'playwright-core';
import { expectRefusal, expectStatus, useServer } from '../../server/test/support/api.js';
import { sqlite } from '../../server/test/support/stores.js';
import { describeInBrowser, expectAccessible, PHONE, useBrowser } from './browser.js';

const item = (page: Page, hasText: string) => page.getByRole('listitem').filter({ hasText });
const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
const goTo = (page: Page, name: string) => page.getByRole('link', { name, exact: true }).click();

async function submit(page: Page, fields: Record<string, string> = {}) {
  const dialog = page.getByRole('dialog');
  for (const [name, value] of Object.entries(fields))
    await dialog
      .getByLabel(new RegExp(`^${name}`))
      .first()
      .fill(value);
  await dialog.locator('button.primary').click();
}

async function save(page: Page, fields?: Record<string, string>) {
  await submit(page, fields);
  await page.getByRole('dialog').waitFor({ state: 'hidden' });
}

describeInBrowser('operations', () => {
  const api = useServer(sqlite);
  const open = useBrowser(api);

  it('finds a damaged read model, and mends it by reprojecting', async () => {
    const session = await api.openSession();
    await api.overview();
    const folder = join(api.server.dataDir, 'read-models');
    const database = new Database(join(folder, (await readdir(folder)).sort()[0]!));
    database.exec(`UPDATE Session SET titleKey = 'damaged'`);
    database.close();
    const [before] = (await api.read('/v1/projections')).generations;

    const page = await open('/operations');
    await press(page, 'Run a check');
    expect(await item(page, session.id).textContent()).toMatch(/Differs.*titleKey.*damaged/);
    await expectAccessible(page);

    await press(page, 'Reproject');
    await page.getByText('The rebuilt generation is live').waitFor();
    const [after] = (await api.read('/v1/projections')).generations;
    expect(after.name).not.toBe(before.name);
    expect(await item(page, after.name).textContent()).toContain('Live');
    await press(page, 'Run a check');
    await page.getByText('No differences').waitFor();
  });

  it('shows a new key once, which works until it is revoked', async () => {
    const page = await open('/operations/keys', PHONE);
    await press(page, 'New key');
    await page.getByLabel('worker').check();
    await page.getByLabel('fake').check();
    await save(page, { Name: '<b>CI</b>' });
    const key = (await page.locator('pre').textContent())!;
    const asKey = { authorization: `Bearer ${key}` };
    expect(expectStatus(await api.get('/v1/auth/me', asKey), 200).scopes).toEqual([
      'sessions:read',
      'worker',
    ]);
    expect(await item(page, '<b>CI</b>').textContent()).toContain('Profiles fake');
    await expectAccessible(page);

    await page.reload();
    await item(page, '<b>CI</b>').getByRole('button', { name: 'Revoke' }).click();
    expect(await page.content()).not.toContain(key);
    await save(page);
    expectStatus(await api.get('/v1/auth/me', asKey), 401);
  });

  it('creates and blocks a profile, and calls out that no worker serves it', async () => {
    const page = await open('/operations/profiles');
    await press(page, 'New profile');
    await submit(page, { Id: 'fake', Model: 'large', Tools: 'Read\nGrep' });
    await page.getByText('There is a profile fake already').waitFor();
    await expectAccessible(page);
    await save(page, { Id: 'review' });
    await item(page, 'review').getByRole('button', { name: 'Edit' }).click();
    await save(page, { Request: '60' });
    await item(page, 'review').getByRole('button', { name: 'Make default' }).click();
    await save(page);
    expect(await api.read('/v1/profiles/review')).toMatchObject({
      model: 'large',
      auto_allow_tools: ['Read', 'Grep'],
      request_timeout_seconds: 60,
      default: true,
    });

    await api.startSession();
    await goTo(page, 'Workers');
    await page.getByText('1 session waits for profile review. No worker serves it.').waitFor();
    await expectAccessible(page);

    await goTo(page, 'Profiles');
    await item(page, 'review').getByRole('button', { name: 'Block' }).click();
    await save(page);
    await item(page, 'review').getByText('Blocked').waitFor();
    expectRefusal(await api.post('/v1/sessions', { message: 'hello' }), 409, 'PROFILE_BLOCKED');
    await press(page, 'Unblock');
    await save(page);
    await api.startSession();
  });

  it('sets a limit, explains a refused one, and lifts it', async () => {
    const page = await open('/operations/limits', PHONE);
    const cost = item(page, 'Cost of a session');
    await cost.getByRole('button').click();
    await submit(page, { Dollars: 'lots' });
    await page.getByRole('alert').getByText('session_cost_limit_usd').waitFor();
    await save(page, { Dollars: '12.5' });
    expect(await cost.getByRole('heading').textContent()).toBe('Cost of a session: $12.50');
    expect(await api.read(`${(await api.openSession()).v1}/usage`)).toMatchObject({ cost_limit_usd: '12.5' });
    await expectAccessible(page);

    await cost.getByRole('button').click();
    await save(page, { Dollars: '' });
    expect(await cost.getByRole('heading').textContent()).toBe('Cost of a session: no limit');
  });

  it('adds a member, who is offered only what a member may use, and removes them', async () => {
    const user = { email: 'member@example.com', password: 'first password' };
    const owner = await open('/operations/users');
    await press(owner, 'New user');
    await save(owner, { Name: 'Member', Email: user.email, Password: user.password });
    expect(await owner.getByRole('button', { name: 'Remove' }).count()).toBe(1);
    await expectAccessible(owner);

    const page = await open('/operations/workers', { user });
    const refused: string[] = [];
    page.on('response', (response) => response.ok() || refused.push(response.url()));
    await page.getByText('No keys yet').waitFor();
    const tabs = page.getByRole('navigation', { name: 'Operations' }).getByRole('link');
    expect(await tabs.allTextContents()).toEqual(['Keys', 'Profiles', 'Limits', 'Password']);
    for (const [tab, text] of [
      ['Profiles', 'fake'],
      ['Limits', 'Length of a turn: 1 h'],
    ] as const) {
      await goTo(page, tab);
      await item(page, text).waitFor();
      expect(await page.locator('main button').count()).toBe(0);
    }
    await goTo(page, 'Password');
    await page.getByLabel('Current password').fill(user.password);
    await page.getByLabel('New password').fill('second password');
    await page.getByLabel('Repeat it').fill('second password');
    await expectAccessible(page);
    await press(page, 'Change password');
    await page.getByText('Your password is changed').waitFor();
    await goTo(page, 'Usage');
    await page.getByText('No sessions were created').waitFor();
    expect(await page.getByLabel('Scope').getByRole('option').allTextContents()).toEqual(['My sessions']);
    expect(refused).toEqual([]);

    const login = () => api.post('/v1/auth/login', { ...user, password: 'second password' });
    expectStatus(await login(), 200);
    await press(owner, 'Remove');
    await save(owner);
    expectStatus(await login(), 401);
  });
});
