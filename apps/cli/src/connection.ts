import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export interface Connection {
  url: string;
  key: string;
  /** Where the key came from, for messages. */
  keySource: string;
}

const DEFAULT_URL = 'http://127.0.0.1:3000';
/** Matched against a parsed URL, which spells each address in one way only. */
const LOOPBACK_HOST = /^(?:localhost|127\.\d+\.\d+\.\d+|\[::1\])$/;

const dataDirOf = (env: NodeJS.ProcessEnv, dataOption?: string): string =>
  dataOption ?? (env.TURNLOG_DATA?.trim() || '.turnlog');

export function findUrl(env: NodeJS.ProcessEnv, dataOption?: string): string {
  const givenUrl = env.TURNLOG_URL?.trim();
  if (givenUrl && !(URL.canParse(givenUrl) && /^https?:\/\//i.test(givenUrl))) {
    throw new Error(`TURNLOG_URL must be a URL such as ${DEFAULT_URL}.`);
  }
  return givenUrl || readValue(join(dataDirOf(env, dataOption), 'server.url')) || DEFAULT_URL;
}

/** Which server to call and with what key: the environment's, else those of the local data folder. */
export function findConnection(env: NodeJS.ProcessEnv, dataOption?: string): Connection {
  const url = findUrl(env, dataOption);
  const givenKey = env.TURNLOG_KEY?.trim();
  if (givenKey) return { url, key: givenKey, keySource: 'TURNLOG_KEY' };
  if (env.TURNLOG_URL?.trim() && !LOOPBACK_HOST.test(new URL(url).hostname)) {
    throw new Error(`Set TURNLOG_KEY: the local owner key is not sent to ${new URL(url).host}.`);
  }
  const keyFile = join(dataDirOf(env, dataOption), 'owner.key');
  const key = readValue(keyFile);
  if (key) return { url, key, keySource: keyFile };
  throw new Error(
    `No key in ${keyFile}. Run "turnlog serve" first, name its folder with --data, or set TURNLOG_KEY.`,
  );
}

/** `trim` also drops a byte order mark. */
function readValue(file: string): string | undefined {
  try {
    return readFileSync(file, 'utf8').trim();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') return undefined;
    throw new Error(`Cannot read ${file} (${code}).`, { cause: error });
  }
}
