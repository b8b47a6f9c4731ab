import { expectStatus, useServer } from '../../server/test/support/api.js';
import { sqlite } from '../../server/test/support/stores.js';
import { describeInBrowser, expectAccessible, ownerOf, PHONE, useBrowser } from './browser.js';

const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>';

describeInBrowser('the list of sessions', () => {
  const api = useServer(sqlite);
  const open = useBrowser(api);

  it('asks to sign in at any address, by keyboard, and again when the login has ended', async () => {
    const page = await open('/?q=none', { user: null });
    const { email, password } = await ownerOf(api);
    await page.getByLabel('Email').waitFor();
    await page.keyboard.type(email);
    await page.keyboard.press('Tab');
    await page.keyboard.type('wrong\n');
    await page.getByRole('alert').waitFor();
    await expectAccessible(page);

    await page.getByLabel('Password').fill(password);
    await page.keyboard.press('Enter');
    await page.getByText('No session matches').waitFor();
    await page.getByRole('link', { name: 'Clear the filters' }).click();
    await page.getByText('No sessions yet').waitFor();
    expect(await page.getByRole('searchbox').inputValue()).toBe('');

    await page.context().clearCookies();
    await page.getByRole('heading', { name: 'Sign in to Turnlog' }).waitFor();
  });

  it('puts those that need a person first, with each name as text beside its id', async () => {
    const projectId = await api.createProject(MARKUP);
    const asking = await api.startSession('GATE-SPEC {"steps":[{"tool":"Bash"}]}', { title: MARKUP });
    await api.untilTurn(asking, '1', 'needs_input');
    const bootstrap = await api.post(`/projects/${projectId}/repo-bootstraps`, { repositoryId: 'elsewhere' });
    const { sessionId } = expectStatus(bootstrap, 201);
    const plain = await api.openSession(projectId, { name: 'Plain' });

    const page = await open('/', PHONE);
    const links = page.getByRole('listitem').getByRole('link');
    await page.getByRole('listitem').filter({ hasText: sessionId }).getByText('Technical').waitFor();
    expect(await links.allTextContents()).toEqual([
      `${MARKUP} #${asking.id}`,
      `Plain #${plain.id}`,
      `#${sessionId}`,
    ]);
    expect(await page.locator('main img, main b').count()).toBe(0);
    await expectAccessible(page);

    await page.getByLabel('Project').selectOption(projectId);
    await page.getByRole('searchbox').pressSequentially('PLAIN');
    await page.waitForURL(/q=PLAIN/);
    await page.reload();
    await links.first().waitFor();
    expect(await links.allTextContents()).toEqual([`Plain #${plain.id}`]);
  });

  it('starts a session, and signs out', async () => {
    const page = await open('/');
    await page.getByRole('button', { name: 'New session' }).click();
    await page.getByLabel('First message').fill('From the console');
    await expectAccessible(page);
    await page.getByRole('button', { name: 'Start' }).click();
    await page.waitForURL(/\/sessions\/\w{26}$/);
    expect((await api.read(`/v1${new URL(page.url()).pathname}`)).title).toBe('From the console');

    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByLabel('Password').waitFor();
    expect(await page.context().cookies()).toEqual([]);
  });
});
