import { isAbsolute, relative } from 'node:path';
import type { RunningServer } from './server.js';

function shortPath(path: string): string {
  const fromHere = relative(process.cwd(), path);
  return fromHere.startsWith('..') || isAbsolute(fromHere) ? path : fromHere;
}

const shellWord = (text: string): string =>
  /^[\w./][\w./-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

/** Says where the key is, never what it is: this output often ends up in a log. */
export function banner({ url, ownerKey }: RunningServer): string {
  const [whereKeyIs, keyInShell] =
    typeof ownerKey === 'object'
      ? [shortPath(ownerKey.file), `$(cat ${shellWord(shortPath(ownerKey.file))})`]
      : ownerKey === 'environment'
        ? ['TURNLOG_OWNER_KEY', '$TURNLOG_OWNER_KEY']
        : ['the one made at first start; this data folder has no copy', '$TURNLOG_KEY'];
  return `Turnlog is listening on ${url}

  Console        ${url}/
  Owner key      ${whereKeyIs}
  API reference  ${url}/docs

Try it from another terminal:

  curl ${url}/v1/sessions -H "Authorization: Bearer ${keyInShell}" \\
    -H 'Content-Type: application/json' -d '{"message":"Hello"}'
`;
}
