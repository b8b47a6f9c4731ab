import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { AxeBuilder } from '@axe-core/playwright';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import type { Api } from '../../server/test/support/api.js';

const executablePath =
  process.env.TURNLOG_TEST_CHROMIUM ??
  process.env
    .PATH!.split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync);

if (!executablePath && process.env.TURNLOG_TEST_NO_SKIP) throw new Error('chromium is not on the PATH.');

export const describeInBrowser = executablePath ? describe : describe.skip;

export const PHONE = { viewport: { width: 375, height: 720 } };

export const ownerOf = async ({ server }: Api) => ({
  email: 'owner@localhost',
  password: (await readFile(join(server.dataDir, 'owner.password'), 'utf8')).trim(),
});

/**
 * One browser for the enclosing `describe`. A test fails if one of its pages throws, breaks the
 * Content-Security-Policy, opens an alert, or asks another host for anything.
 */
export function useBrowser(api: Api) {
  let browser: Browser;
  const troubles: string[] = [];

  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath,
      args: ['--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
    });
  });
  afterEach(async () => {
    for (const context of browser.contexts()) await context.close();
    if (troubles.length > 0) throw new Error(troubles.splice(0).join('\n'));
  });
  afterAll(() => browser?.close());

  /** Signed in as the owner, unless `user` is another or null. */
  return async function open(
    path: string,
    { user, ...options }: BrowserContextOptions & { user?: object | null } = {},
  ) {
    const context = await browser.newContext({ baseURL: api.server.url, locale: 'en-US', ...options });
    if (user !== null) await context.request.post('/v1/auth/login', { data: user ?? (await ownerOf(api)) });
    const page = await context.newPage();
    page.on('pageerror', (error) => troubles.push(`${error.stack}`));
    page.on('dialog', (dialog) => (troubles.push(`Dialog: ${dialog.message()}`), dialog.dismiss()));
    page.on(
      'console',
      (message) => /Content.Security.Policy/i.test(message.text()) && troubles.push(message.text()),
    );
    page.on('request', (request) => request.url().startsWith(api.server.url) || troubles.push(request.url()));
    await page.goto(path);
    return page;
  };
}

/** No serious finding of axe, in light and in dark, and nothing wider than the window. */
export async function expectAccessible(page: Page) {
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    const axe = new AxeBuilder({ page }).setLegacyMode();
    const { violations } = await (colorScheme === 'dark' ? axe.withRules('color-contrast') : axe).analyze();
    const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
    expect(serious.map(({ id, nodes }) => [colorScheme, id, nodes.map(({ html }) => html)])).toEqual([]);
  }
  expect(await page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);
}
