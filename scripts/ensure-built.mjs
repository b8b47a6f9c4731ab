// Installs and builds when needed, so that `npm start` and `npm test` are the only commands.
import { installDependencies } from './install.mjs';
import { isBuildStale, modified } from './sources.mjs';

// The build's tools `require` ES modules, which came with these releases.
if (!process.features.require_module) {
  console.error(`Turnlog needs Node 20.19+ or 22.12+, and this is ${process.versions.node}.`);
  process.exit(1);
}

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) installDependencies();
if (isBuildStale()) await import('./build.mjs');
