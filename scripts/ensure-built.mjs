// Installs and builds when needed, so that `npm start` and `npm test` are the only commands.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { filesUnder, isSource } from './sources.mjs';

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const npm = (command) => execSync(`npm ${command}`, { stdio: 'inherit' });

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  console.log('Installing dependencies…');
  npm('ci --include=dev --ignore-scripts --loglevel=error');
}

const inputs = [...filesUnder('apps', 'libs').filter(isSource), ...filesUnder('prisma'), 'package-lock.json'];
const builtAt = modified('dist/.built');
if (inputs.some((path) => modified(path) > builtAt)) {
  console.log('Building…');
  npm('run --silent build');
}
