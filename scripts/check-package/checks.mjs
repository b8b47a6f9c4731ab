import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';

const TIMEOUT_MS = 120_000;
const TSC = resolve('node_modules/typescript/bin/tsc');
const STRICT = ['--noEmit', '--strict', '--module', 'nodenext', '--skipLibCheck', 'false'];
const NODE_TYPES = ['--lib', 'es2023', '--typeRoots', resolve('node_modules/@types'), '--types', 'node'];
const BROWSER_TYPES = ['--lib', 'es2023,dom'];

// The settings of whoever runs this must not lead it to their own stores.
const isSetting = (name) => /^(TURNLOG|OTEL)_/.test(name);
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isSetting(name)));
env.TURNLOG_LOG_LEVEL = 'warn';

async function step(name, check) {
  await check();
  console.log(`  ok  ${name}`);
}

async function download(url, type) {
  const response = await fetch(url);
  assert.equal(response.status, 200, `${url} answers ${response.status}`);
  assert.match(response.headers.get('content-type'), type, `${url} is not ${type}`);
  return response.text();
}

async function checkPage(url) {
  const page = await download(url, /html/);
  const assets = Array.from(page.matchAll(/(?:src|href)=["']([^"']+\.(js|css))["']/g));
  assert.notEqual(assets.length, 0, `${url} names no script or style`);
  for (const [, path, kind] of assets)
    await download(new URL(path, url), kind === 'js' ? /javascript/ : /css/);
}

export async function checkInstalled(project, bin) {
  const options = { cwd: project, env, timeout: TIMEOUT_MS };
  const run = async (file, args, settings) =>
    (await promisify(execFile)(file, args, { ...options, env: { ...env, ...settings } })).stdout;
  const node = (args, settings) => run(process.execPath, args, settings);

  /** Runs a process from its first line of output until `use` is done with that line. */
  async function whileRunning(file, args, settings, use) {
    const stdio = ['ignore', 'pipe', 'inherit'];
    const child = spawn(file, args, { ...options, env: { ...env, ...settings }, stdio });
    const exited = once(child, 'exit');
    try {
      const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), exited]);
      assert.equal(typeof line, 'string', `${args.join(' ')} ended before it was ready`);
      await use(line);
    } finally {
      child.kill();
      await exited;
    }
    assert.equal(child.exitCode, 0, `${args.join(' ')} did not stop cleanly`);
  }
  const serving = (args, use) =>
    whileRunning(bin, ['serve', '--port', '0', ...args], {}, (line) => use(/http:\S+/.exec(line)[0]));
  const echoes = async () => assert.match(await run(bin, ['send', 'Hello']), /Hello/);

  cpSync('examples', project, { recursive: true });
  cpSync(new URL('consumer', import.meta.url), project, { recursive: true });

  await step('every command loads', async () => assert.match(await run(bin, ['--help']), /copy-log/));
  await serving([], async (url) => {
    await step('the server runs a turn', echoes);
    await step('it serves the console', () => checkPage(`${url}/`));
    await step('it serves the API reference', () => checkPage(`${url}/docs`));
    await step('it can be backed up', () => run(bin, ['backup', 'backup.tar']));
  });

  await serving(['--no-worker'], async (url) => {
    const key = readFileSync(join(project, '.turnlog/owner.key'), 'utf8').trim();
    const connection = { TURNLOG_URL: url, TURNLOG_KEY: key };
    await whileRunning(bin, ['worker', '--agent', 'fake'], {}, async () => {
      await step('a worker process runs a turn', echoes);
      await step('turnlog/sdk takes a session through its life', async () =>
        assert.match(await node(['lifecycle.mjs'], connection), /close: closed/),
      );
    });
    await whileRunning(process.execPath, ['custom-agent.mjs'], connection, () =>
      step('turnlog/worker runs an agent', async () =>
        assert.match(await run(bin, ['send', 'milk']), /Notes: milk/),
      ),
    );
  });

  await Promise.all([
    step('the types hold in Node', () => node([TSC, ...STRICT, ...NODE_TYPES, 'sdk.mts', 'worker.mts'])),
    step('those of the SDK hold in a browser', () => node([TSC, ...STRICT, ...BROWSER_TYPES, 'sdk.mts'])),
  ]);
}
