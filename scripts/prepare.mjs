// npm runs this to install, pack or link a checkout, or its own clone of a git URL.
import { existsSync } from 'node:fs';
import { installDependencies } from './install.mjs';
import { isBuildStale } from './sources.mjs';

const { _PACOTE_NO_PREPARE_: gitUrl, npm_config_global } = process.env;

// npm prepares the clone with a second global install into the same folder. That leaves a link to a deleted
// clone or, with --install-links, races the first.
if (gitUrl && npm_config_global === 'true') {
  console.error('npm cannot install Turnlog globally from git. Run: npm install --global "$(npm pack URL)"');
  process.exit(1);
}

// `npx` links a checkout too, where a server may be running from dist/.
if (isBuildStale()) {
  if (!existsSync('node_modules')) installDependencies();
  await import('./build.mjs');
}
