import { readdirSync, statSync } from 'node:fs';

/** Every file below the folders, with forward slashes, in an order that is the same on every machine. */
export const filesUnder = (...folders) =>
  folders
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => `${entry.parentPath}/${entry.name}`.replaceAll('\\', '/'))
    .sort();

/** Whether the file is hand-written code that ships. */
export const isSource = (path) => path.includes('/src/') && !/\.spec\.ts$|\/generated\//.test(path);

export const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

export function isBuildStale() {
  const inputs = [
    ...filesUnder('apps', 'libs').filter(isSource),
    ...filesUnder('prisma', 'scripts').filter((path) => !path.startsWith('scripts/check-package/')),
    'package-lock.json',
  ];
  const builtAt = modified('dist/.built');
  return inputs.some((path) => modified(path) > builtAt);
}
