import { execFile } from 'node:child_process';
import { cp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { Turnlog } from '@turnlog/sdk';
import { Api, NO_WORKER, useServer } from './support/api.js';
import { CheckedLoad } from './support/checked-load.js';
import { newDataDir } from './support/server.js';
import { postgres, sqlite, stores } from './support/stores.js';

const BUILD_INPUTS = [
  'apps',
  'libs',
  'prisma',
  'scripts',
  'nest-cli.json',
  'package.json',
  'tsconfig.base.json',
  'tsconfig.json',
];

let folder: string;
let changed: { bin: string; args: string[] };

/** A second build, with the changes that the manual gives for adding a field. */
beforeAll(async () => {
  folder = await newDataDir();
  for (const input of BUILD_INPUTS) await cp(input, join(folder, input), { recursive: true });
  await symlink(resolve('node_modules'), join(folder, 'node_modules'));
  const manual = await readFile('docs/read-models.md', 'utf8');
  for (const [, path, before, added] of manual.matchAll(/```diff\n--- (.+)\n (.+\n)\+(.+\n)```/g)) {
    const text = await readFile(join(folder, path), 'utf8');
    if (!text.includes(before)) throw new Error(`${path} lacks the line that the manual shows: ${before}`);
    await writeFile(join(folder, path), text.replace(before, before + added));
  }
  // Checking every type again would take most of this suite's time.
  const config = JSON.parse(await readFile('tsconfig.json', 'utf8'));
  Object.assign(config.compilerOptions, { noCheck: true, declaration: false });
  await writeFile(join(folder, 'tsconfig.json'), JSON.stringify(config));
  await promisify(execFile)(process.execPath, ['scripts/build.mjs'], { cwd: folder });
  changed = { ...NO_WORKER, bin: join(folder, 'dist/apps/cli/src/main.js') };
}, 240_000);

afterAll(() => rm(folder, { recursive: true, force: true }));

async function expectUpgraded(api: Api, load: CheckedLoad) {
  const { url, key } = api.server;
  expect(await new Turnlog({ url, key }).projections.check()).toMatchObject({ differences: [] });
  await load.stop();
  const idsOf = async (query: string) =>
    (await api.pages(`/v1/sessions?limit=100${query}`)).flat().map(({ id, kind }) => `${id} ${kind}`);
  const all = await idsOf('');
  expect(all.map((each) => each.split(' ')[0]).sort()).toEqual(load.sessions.map(({ id }) => id).sort());
  expect(await idsOf('&kind=consultiva')).toEqual(all.filter((each) => each.endsWith('consultiva')));
}

describe('an upgrade under load to a build with another read-model schema', () => {
  describe('on SQLite', () => {
    const api = useServer(sqlite, NO_WORKER);

    it('rebuilds at start, with no wrong answer', async () => {
      expect((await api.get('/v1/sessions?kind=consultiva')).status).toBe(400);
      const load = new CheckedLoad([api], true);
      await load.goesOn();
      await api.server.restart('SIGTERM', changed);
      await load.goesOn();
      await expectUpgraded(api, load);
    });
  });

  (stores.includes(postgres) ? describe : describe.skip)('on PostgreSQL', () => {
    const old = useServer(postgres, NO_WORKER);
    const upgraded = new Api();
    afterAll(() => upgraded.server?.destroy());

    it('runs old and new nodes side by side, and fails no request', async () => {
      const load = new CheckedLoad([old]);
      await load.goesOn();
      upgraded.server = await old.server.sibling(changed);
      await upgraded.server.start();
      load.apis = [old, upgraded];
      await load.goesOn();
      for (const api of [old, upgraded]) {
        const { generations } = await api.read('/v1/projections');
        expect(generations.map(({ role }) => role)).toEqual(['live', 'other_build']);
      }
      load.apis = [upgraded];
      await load.goesOn();
      await old.server.stop();
      await load.goesOn();
      await expectUpgraded(upgraded, load);
    });
  });
});
