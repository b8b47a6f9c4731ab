import { readdirSync, readFileSync } from 'node:fs';

const PACKAGE_FOLDER = /.*node_modules\/(@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(licen[cs]e|notice|copying|copyright)/i;

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LICENCE_FILE.test(entry.name))
    .map((entry) => readFileSync(`${folder}/${entry.name}`, 'utf8').trim());
  // A few packages ship no licence file.
  const credit = author ? [`By ${author.name ?? author}`] : [];
  return [`===== ${name} ${version} (${license}) =====`, ...credit, ...texts].join('\n\n');
}

/** The licences of the packages that these files belong to. */
export function noticesFor(paths) {
  const folders = new Set(paths.flatMap((path) => path.match(PACKAGE_FOLDER)?.[0] ?? []));
  return `${[...folders].sort().map(noticeOf).join('\n\n')}\n`;
}
