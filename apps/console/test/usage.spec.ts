import { expectStatus, slowMessage, useServer } from '../../server/test/support/api.js';
import { sqlite } from '../../server/test/support/stores.js';
import { describeInBrowser, expectAccessible, PHONE, useBrowser } from './browser.js';

describeInBrowser('usage', () => {
  const api = useServer(sqlite);
  const open = useBrowser(api);

  it('sums by day, agent, user and profile, and says where a cost is incomplete', async () => {
    const agent = expectStatus(await api.post('/v1/agents', { name: '<b>Reviewer</b>' }), 201);
    const release = expectStatus(await api.post(`/v1/agents/${agent.id}/releases`, {}), 201);
    const done = await api.startSession('hello', { agent_release_id: release.id });
    await api.untilTurn(done, '1', 'completed');
    await api.untilTurn(await api.startSession(slowMessage()), '1', 'running');
    const { cost_usd } = await api.read(`/v1/usage/summary?scope=me&since=2020-01-01`);
    const cost = `$${Number(cost_usd)}`;

    const page = await open('/usage?period=7d', PHONE);
    const region = (name: string) => page.getByRole('region', { name });
    const costs = (name: string) => region(name).locator('td:nth-child(2)').allTextContents();
    await page.locator('.recharts-bar rect[fill="url(#stripes)"]').waitFor();
    expect(await region('Totals').locator('dd').first().textContent()).toBe(`Incomplete ≥ ${cost}`);
    expect(await region('By agent').getByRole('rowheader').allTextContents()).toEqual([
      `<b>Reviewer</b> #${agent.id}`,
      'No agent',
    ]);
    expect(await costs('By agent')).toEqual([cost, 'Incomplete ≥ $0.00']);
    expect(await costs('By user')).toEqual([`Incomplete ≥ ${cost}`]);
    expect(await costs('By profile')).toEqual([`Incomplete ≥ ${cost}`]);
    await expectAccessible(page);

    await page.getByRole('button', { name: 'Show as a table' }).click();
    await page.getByLabel('Day table').waitFor();
    expect(await costs('Cost over time')).toEqual([`Incomplete ≥ ${cost}`, ...Array(6).fill('$0.00')]);

    await page.getByLabel('Scope').selectOption(`agent:${agent.id}`);
    await page.waitForURL(/scope=agent/);
    await page.reload();
    expect(await region('Totals').locator('dd').first().textContent()).toBe(cost);
    await page.getByLabel('Period').selectOption('last-month');
    await page.getByText('No sessions were created in this period').waitFor();
  });
});
