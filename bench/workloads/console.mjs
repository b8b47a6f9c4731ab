import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { median, quantile } from '../statistics.mjs';
import { writePlans } from './team.mjs';

const EVENTS = 100_000;
const EVENTS_A_TURN = 19;
const SCROLLED_EVENTS = 3000;
const PIXELS_A_FRAME = 120;
const OPENINGS = 3;
const PATIENCE_MS = 120_000;
const MESSAGE = 'Run the tests.';
const LAST_MESSAGE = 'This is the last message.';
const SCROLLER = '[aria-label="Transcript"]';

const OPENING = 'until the last message is visible, median ms';

const executablePath =
  process.env.TURNLOG_TEST_CHROMIUM ??
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync);

async function prepare(server, { scaled }) {
  const call = (...request) => server.api.call(server.connection, ...request);
  const plan = {
    userId: (await call('GET', '/v1/users', 200)).items[0].id,
    turnCount: Math.ceil(scaled(EVENTS) / EVENTS_A_TURN),
    hasOutput: true,
    wanted: { projectId: 'default', message: MESSAGE },
    usage: { model: 'fake', input_tokens: 1, output_tokens: 1, cached_tokens: 0 },
  };
  const [{ id }] = await writePlans(server, [plan]);
  const last = { type: 'assistant', actor: { kind: 'agent', id: 'bench' }, payload: { text: LAST_MESSAGE } };
  const { seq } = await call('POST', `/projects/default/sessions/${id}/events`, 201, last);
  return { id, lastSeq: seq };
}

/** In the page: the time since navigation, once the text is inside the scroller's frame. */
function shownAt([selector, text]) {
  const scroller = document.querySelector(selector);
  const entry = [...(scroller?.querySelectorAll('.entry') ?? [])].find((each) =>
    each.textContent.includes(text),
  );
  if (!entry) return false;
  const [inner, outer] = [entry.getBoundingClientRect(), scroller.getBoundingClientRect()];
  return inner.top < outer.bottom && inner.bottom > outer.top && performance.now();
}

/** In the page: scrolls up a step each frame until so many turns' messages have passed, and gives each frame's time. */
async function scrollBack({ selector, step, message, turns, patienceMs }) {
  const scroller = document.querySelector(selector);
  const nextFrame = () => new Promise(requestAnimationFrame);
  // A row's element lasts for as long as the row is in view.
  const seen = new WeakSet();
  const frames = [];
  let passed = 0;
  const start = await nextFrame();
  for (let last = start; passed < turns && last - start < patienceMs;) {
    scroller.scrollTop -= step;
    const now = await nextFrame();
    frames.push(now - last);
    last = now;
    for (const entry of scroller.querySelectorAll('.entry')) {
      if (!seen.has(entry) && entry.textContent.includes(message)) passed++;
      seen.add(entry);
    }
  }
  return { frames, passed };
}

/** A signed-in page with an empty cache. */
async function newPage(browser, { url, dataDir }, troubles) {
  const context = await browser.newContext({ baseURL: url });
  const password = readFileSync(join(dataDir, 'owner.password'), 'utf8').trim();
  await context.request.post('/v1/auth/login', {
    data: { email: 'owner@localhost', password },
    failOnStatusCode: true,
  });
  return (await context.newPage()).on('pageerror', (error) => troubles.push(error));
}

async function measureIn(browser, server, { id, lastSeq }) {
  const troubles = [];
  const openings = [];
  let page;
  while (openings.length < OPENINGS) {
    await page?.context().close();
    page = await newPage(browser, server, troubles);
    await page.goto(`/sessions/${id}`, { waitUntil: 'commit' });
    const shown = await page.waitForFunction(shownAt, [SCROLLER, LAST_MESSAGE], { timeout: PATIENCE_MS });
    openings.push(await shown.jsonValue());
  }

  const turns = Math.floor(Math.min(SCROLLED_EVENTS, lastSeq / 2) / EVENTS_A_TURN);
  const order = {
    selector: SCROLLER,
    step: PIXELS_A_FRAME,
    message: MESSAGE,
    turns,
    patienceMs: PATIENCE_MS,
  };
  const { frames, passed } = await page.evaluate(scrollBack, order);
  assert.ok(passed >= turns, `Scrolling back showed ${passed} of ${turns} turns.`);
  assert.deepEqual(troubles, []);
  return {
    events: lastSeq,
    [OPENING]: median(openings),
    'events scrolled through': passed * EVENTS_A_TURN,
    'a frame while scrolling, median ms': median(frames),
    'a frame while scrolling, p95 ms': quantile(frames, 0.95),
  };
}

async function measure(server, { fixture }) {
  const { chromium } = await import('playwright-core');
  const args = ['--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  const browser = await chromium.launch({ executablePath, args });
  return measureIn(browser, server, fixture).finally(() => browser.close());
}

const targets = [{ figure: OPENING, under: 1000 }];

export const longSessionInConsole = {
  id: 'W15',
  title: 'the console in Chromium: open a session of 100,000 events, and scroll back through 3,000',
  missing: executablePath ? undefined : 'chromium is not on the PATH',
  runsOn: ({ openLog }) => openLog !== undefined,
  prepare,
  measure,
  targets: { sqlite: targets, postgres: targets },
};
