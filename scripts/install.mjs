import { execSync } from 'node:child_process';

/** Installs what the lock file names into this checkout, also from within `npm install --global .`. */
export function installDependencies() {
  console.error('Installing dependencies…');
  execSync('npm ci --global=false --include=dev --ignore-scripts --loglevel=error', { stdio: 'inherit' });
}
