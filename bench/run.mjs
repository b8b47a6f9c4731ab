// Installs the peers and the load generator's client when needed. They are no dependency of the product.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const modified = (path) => statSync(new URL(path, import.meta.url), { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  console.error('Installing the peers…');
  const cwd = fileURLToPath(new URL('.', import.meta.url));
  execSync('npm ci --ignore-scripts --loglevel=error', { cwd, stdio: ['ignore', process.stderr, 'inherit'] });
}

await import('./main.mjs');
