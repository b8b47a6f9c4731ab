// Installs and builds when needed, so that `npm start` and `npm test` are the only commands.
import { execSync } from 'node:child_process';
import { isBuildStale, modified } from './sources.mjs';

const npm = (command) => execSync(`npm ${command}`, { stdio: 'inherit' });

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  console.log('Installing dependencies…');
  npm('ci --include=dev --ignore-scripts --loglevel=error');
}
if (isBuildStale()) npm('run --silent build');
