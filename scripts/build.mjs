import { execFileSync } from 'node:child_process';
import { chmodSync, writeFileSync } from 'node:fs';
import { generateReadModels } from './read-models.mjs';

await generateReadModels();
execFileSync(process.execPath, ['node_modules/@nestjs/cli/bin/nest.js', 'build'], { stdio: 'inherit' });
chmodSync('dist/apps/cli/src/main.js', 0o755);
writeFileSync('dist/.built', '');
