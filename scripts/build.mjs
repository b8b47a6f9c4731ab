import { execFileSync } from 'node:child_process';
import { chmodSync, writeFileSync } from 'node:fs';
import { build } from 'vite';
import { bundle } from './bundle.mjs';
import { generateReadModels } from './read-models.mjs';

const BIN = 'dist/apps/cli/src/main.js';

console.error('Building…');
await generateReadModels();
execFileSync(process.execPath, ['node_modules/@nestjs/cli/bin/nest.js', 'build'], { stdio: 'inherit' });
await bundle(BIN);
await build({
  configFile: 'apps/console/vite.config.mjs',
  build: { license: { fileName: 'THIRD-PARTY-NOTICES.md' } },
});
chmodSync(BIN, 0o755);
writeFileSync('dist/.built', '');
