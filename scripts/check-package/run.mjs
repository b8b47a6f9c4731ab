// Installs Turnlog outside the checkout and uses it as a newcomer would. See CONTRIBUTING.md.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { checkInstalled } from './checks.mjs';
import { installFromGit, installGloballyFromGit, installTarball } from './installs.mjs';

const { values } = parseArgs({ options: { git: { type: 'boolean' } } });

for (const install of values.git ? [installFromGit, installGloballyFromGit] : [installTarball]) {
  const project = mkdtempSync(join(tmpdir(), 'turnlog-package-'));
  try {
    console.log(install.name);
    await checkInstalled(project, install(project));
  } finally {
    rmSync(project, { recursive: true, force: true });
  }
}
