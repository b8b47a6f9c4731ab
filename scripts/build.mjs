import { execFileSync } from 'node:child_process';
import { chmodSync, writeFileSync } from 'node:fs';
import { isBuildStale } from './sources.mjs';

const BIN = 'dist/apps/cli/src/main.js';

// npm runs `prepare` also when `npx` first links a checkout, where a server may be running from dist/.
if (process.argv.includes('--if-stale') && !isBuildStale()) process.exit(0);

console.error('Building…');
const { generateReadModels } = await import('./read-models.mjs');
await generateReadModels();
execFileSync(process.execPath, ['node_modules/@nestjs/cli/bin/nest.js', 'build'], { stdio: 'inherit' });
const { bundle } = await import('./bundle.mjs');
await bundle(BIN);
const { build } = await import('vite');
await build({ configFile: 'apps/console/vite.config.mjs' });
chmodSync(BIN, 0o755);
writeFileSync('dist/.built', '');
