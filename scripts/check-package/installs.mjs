// Each puts the package where programs in `project` find it, and gives the path of its command.
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const GIT_URL = `git+${pathToFileURL('.')}`;

const npm = (args, cwd) =>
  execFileSync('npm', [...args, '--loglevel=error', '--no-audit', '--no-fund', '--prefer-offline'], {
    cwd,
    encoding: 'utf8',
    timeout: 900_000,
  });

function installLocally(project, source) {
  writeFileSync(join(project, 'package.json'), '{ "private": true }\n');
  npm(['install', source], project);
  return join(project, 'node_modules/.bin/turnlog');
}

const pack = (project, source) =>
  join(project, npm(['pack', source, '--pack-destination', project]).trim().split('\n').at(-1));

export const installTarball = (project) => installLocally(project, pack(project, '.'));

export const installFromGit = (project) => installLocally(project, GIT_URL);

export function installGloballyFromGit(project) {
  const prefix = join(project, 'global');
  npm(['install', '--global', '--prefix', prefix, pack(project, GIT_URL)], project);
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(join(prefix, 'lib/node_modules/turnlog'), join(project, 'node_modules/turnlog'));
  return join(prefix, 'bin/turnlog');
}
