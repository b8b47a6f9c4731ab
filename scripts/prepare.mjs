// npm runs this to install, pack or link a checkout, or its own clone of a git URL.
import { existsSync } from 'node:fs';
import { installDependencies } from './install.mjs';
import { isBuildStale } from './sources.mjs';

const { _PACOTE_NO_PREPARE_: gitUrl, npm_config_global, npm_config_install_links } = process.env;

// npm would report success, and leave a link to a clone that it has deleted.
if (gitUrl && npm_config_global === 'true' && npm_config_install_links !== 'true') {
  console.error('To install Turnlog globally from a git URL, add --install-links.');
  process.exit(1);
}

// `npx` links a checkout too, where a server may be running from dist/.
if (isBuildStale()) {
  // A global install leaves out the packages that build.
  if (!existsSync('node_modules')) installDependencies();
  await import('./build.mjs');
}
