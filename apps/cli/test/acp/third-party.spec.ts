import { execFile, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';

const PACKAGE = '@qwen-code/qwen-code';
const VERSION = '0.15.10';
const CACHE = resolve(`node_modules/.cache/turnlog/qwen-code-${VERSION}`);
const AGENT = join(CACHE, 'node_modules', PACKAGE, 'cli.js');
const NAMESPACE = ['--map-root-user', '--net'];
/** Arguments for `unshare`, which then runs a command that has loopback and no other network. */
const ISOLATED = [...NAMESPACE, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

const run = promisify(execFile);
const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
// Where nothing may be skipped, only a system that refuses the namespace is an excuse. A missing `ip` is not.
const probe = process.env.TURNLOG_TEST_NO_SKIP ? NAMESPACE : ISOLATED;
const canIsolate = spawnSync('unshare', [...probe, 'true'], { env }).status === 0;
if (!canIsolate)
  console.warn('The third-party agent is not run: it needs a network namespace, made with unshare and ip.');

async function install() {
  mkdirSync(dirname(CACHE), { recursive: true });
  const draft = mkdtempSync(`${CACHE}-`);
  const flags = ['--ignore-scripts', '--omit=optional', '--no-audit', '--no-fund', '--prefer-offline'];
  await run('npm', ['install', '--prefix', draft, ...flags, `${PACKAGE}@${VERSION}`]);
  renameSync(draft, CACHE);
}

(canIsolate ? describe : describe.skip)(`${PACKAGE} on a mock model`, () => {
  let seen: any;
  const eventsOf = (wanted: string) => seen.events.filter(({ type }: any) => type === wanted);

  beforeAll(async () => {
    if (!existsSync(AGENT)) await install();
    const story = join(CACHE, 'story.mjs');
    const entryPoints = [join(__dirname, 'third-party-story.ts')];
    await build({
      entryPoints,
      outfile: story,
      bundle: true,
      platform: 'node',
      format: 'esm',
      packages: 'external',
    });
    const { stdout } = await run('unshare', [...ISOLATED, process.execPath, story, AGENT], {
      env,
      maxBuffer: 2 ** 24,
    });
    seen = JSON.parse(stdout);
  }, 300_000);

  it('asks permission and writes a file', () => {
    expect(seen.request).toMatchObject({ tool: 'edit', input: { content: 'kept in a file' } });
    expect(seen.output).toBe('kept in a file');
  });

  it('is interrupted, and each of its messages is stored once', () => {
    expect(seen.turns.map(({ status }: any) => status)).toEqual([
      'completed',
      'interrupted',
      'completed',
      'completed',
    ]);
    expect(eventsOf('assistant').map(({ payload }: any) => payload.text)).toEqual([
      'I wrote it.',
      'Once upon a time',
      'Still here.',
      'I read it.',
    ]);
  });

  it('reloads its own session on a new worker with the same path', () => {
    expect(seen.onTheSamePath).toContainEqual(
      expect.objectContaining({ role: 'assistant', content: 'I wrote it.' }),
    );
  });

  it('has its files and its conversation on a new worker with another path', () => {
    expect(eventsOf('context_restored')).toMatchObject([{ turnId: '4' }]);
    expect(JSON.stringify(seen.onAnotherPath)).toMatch(
      /swordfish.*I wrote it.*Once upon.*Still here.*Read it back/,
    );
    expect(JSON.stringify(seen.onAnotherPath.at(-1))).toMatch(/"role":"tool".*kept in a file/);
  });
});
