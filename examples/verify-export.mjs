// node verify-export.mjs FILE
import { hash } from 'node:crypto';
import { open } from 'node:fs/promises';

// Latin-1 maps each byte to one character, so the hashes cover the very bytes of the file.
const sha256 = (text) => hash('sha256', Buffer.from(text, 'latin1'));
const EVENT = /^(.*?),"hash":"([0-9a-f]{64})","payload":(.*)\}$/s;
const ends = new Map();
let manifest;

for await (const text of (await open(process.argv[2])).readLines({ encoding: 'latin1' })) {
  const line = text.replace(/^\xEF\xBB\xBF/, '');
  if (!line.trim()) continue;
  if (manifest) throw new Error('There are lines after the manifest.');
  if (line.startsWith('{"format":"turnlog-export","version":1,')) {
    manifest = JSON.parse(line);
    continue;
  }
  const [, head, stated, payload] = EVENT.exec(line);
  const { sessionId, seq } = JSON.parse(`${head}}`);
  const end = ends.get(sessionId) ?? { lastSeq: 0, hash: '' };
  const computed = sha256(end.hash + head + sha256(payload));
  if (seq !== end.lastSeq + 1 || stated !== computed) throw new Error(`${sessionId} breaks at seq ${seq}.`);
  ends.set(sessionId, { lastSeq: seq, hash: computed });
}

if (!manifest) throw new Error('There is no manifest.');
for (const { sessionId, lastSeq, hash: lastHash } of manifest.streams) {
  const end = ends.get(sessionId);
  if (end?.lastSeq !== lastSeq || end.hash !== lastHash) throw new Error(`${sessionId} ends elsewhere.`);
  ends.delete(sessionId);
}
if (ends.size > 0) throw new Error('The manifest lacks a stream.');
console.log('verified');
