import type { Page } from 'playwright-core';
import { NO_WORKER, useServer } from '../../server/test/support/api.js';
import { sqlite } from '../../server/test/support/stores.js';
import { describeInBrowser, expectAccessible, PHONE, useBrowser } from './browser.js';

const selected = (page: Page, seq: number) => page.locator(`[aria-posinset="${seq}"][aria-selected=true]`);

async function stateAfter(page: Page, seq: number) {
  const state = page.getByRole('region', { name: 'State' });
  await state.getByRole('heading', { name: `State after event ${seq}`, exact: true }).waitFor();
  await state.getByText('revision', { exact: true }).waitFor();
  return state;
}

describeInBrowser('the log of a session', () => {
  const api = useServer(sqlite, NO_WORKER);
  const open = useBrowser(api);

  it('gives the state at the seq of the slider, the keys, the field or the address', async () => {
    const session = await api.openSession('default', { name: 'Before' });
    await api.appendNotes(session, 300);
    await api.patch(session.v1, { title: 'After' });
    await api.appendNotes(session, 300);

    const page = await open(`/sessions/${session.id}/log`);
    await selected(page, 602).getByText('{"n":300}').waitFor();
    await page.getByRole('slider').fill('302');
    const changed = (await stateAfter(page, 302)).locator('.changed');
    expect(await changed.allTextContents()).toEqual(
      expect.arrayContaining(['title"After" was "Before"', 'next_seq303 was 302']),
    );
    expect(await selected(page, 302).textContent()).toMatch(/session\.renamed.*by key owner #/);
    expect(await page.getByRole('option').count()).toBeLessThan(60);
    await expectAccessible(page);

    await page.getByRole('listbox').press('ArrowUp');
    await page.waitForURL(/seq=301$/);
    await page.reload();
    expect(await (await stateAfter(page, 301)).textContent()).toContain('title"Before"');
    expect((await changed.allTextContents()).join()).not.toContain('title');

    await page.getByLabel('Go to seq').fill('9999');
    await selected(page, 602).waitFor();
  });

  it('follows the end until a seq is chosen, and keeps every digit and all markup as text', async () => {
    const session = await api.openSession();
    await api.appendNotes(session, 45);
    const page = await open(`/sessions/${session.id}/log`, {
      ...PHONE,
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    await selected(page, 46).getByText('note').waitFor();
    await api.appendNotes(session, 10);
    const payload = '{"id":1915883588174806058,"text":"<img src=x onerror=alert(1)>  <b>bold</b>"}';
    await api.append(session, `{"type":"odd","payload":${payload}}`);

    await selected(page, 57).getByText('odd', { exact: true }).waitFor();
    const line = (await api.lines(session)).at(-1);
    expect(line).toContain(payload);
    expect(await page.getByLabel('Stored line').textContent()).toBe(line);
    expect(await page.locator('main img, main b').count()).toBe(0);
    await page.getByRole('button', { name: 'Copy line' }).click();
    await page.getByText('Copied').waitFor();
    expect(await page.evaluate('navigator.clipboard.readText()')).toBe(line);
    await expectAccessible(page);

    await page.getByRole('listbox').press('Home');
    await api.appendNotes(session, 1);
    await page.getByText('of 58').waitFor();
    expect(await page.getByRole('slider').inputValue()).toBe('1');
    await page.getByRole('button', { name: 'Follow the end' }).click();
    await selected(page, 58).waitFor();
  });
});
