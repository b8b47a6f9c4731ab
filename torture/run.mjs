// The run shares TypeScript with the tests, which Node 20 cannot load as it is.
import { rmSync } from 'node:fs';
import { build } from 'esbuild';

const bundle = `generated/${process.pid}.mjs`;
const outfile = `torture/${bundle}`;
await build({
  entryPoints: ['torture/main.ts'],
  outfile,
  bundle: true,
  packages: 'external',
  format: 'esm',
  platform: 'node',
});
const { main } = await import(`./${bundle}`).finally(() => rmSync(outfile));
await main();
