import { randomUUID } from 'node:crypto';
import { link, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { INestApplicationContext } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { Authenticator, CreateOwnerCommand, newKey, newSecret, type OwnerSecrets } from '@turnlog/engine';
import { logger } from '../observability/logger.js';
import type { Settings } from './settings.js';
import { StartError } from './start-error.js';
import { refuseIfWeak } from './weak-secret.js';

/** Where the operator can find a key that works. */
export type OwnerKeySource = { file: string } | 'environment' | 'elsewhere';

export function ownerFiles(dataDir: string): OwnerSecrets {
  return { key: join(dataDir, 'owner.key'), password: join(dataDir, 'owner.password') };
}

const readSecret = async (path: string): Promise<string> =>
  (await readFile(path, 'utf8').catch(() => '')).trim();

/**
 * The secret in a file, made if there is none. It is on disk before the log has its hash, so no crash leaves
 * an owner whose secret nobody has. A file is never replaced: it may be another log's only copy.
 */
async function secretIn(path: string, fresh: string, made: Set<string>): Promise<string> {
  const draft = `${path}.${randomUUID()}`;
  await writeFile(draft, `${fresh}\n`, { mode: 0o600, flush: true });
  try {
    await link(draft, path);
    made.add(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  } finally {
    await rm(draft);
  }
  const secret = await readSecret(path);
  if (!secret)
    throw new StartError(`${path} is empty or cannot be read. Delete it, and a new secret is made.`);
  refuseIfWeak(`The secret in ${path}`, secret);
  return secret;
}

/** Creates the owner on first start. */
export async function ensureOwner(app: INestApplicationContext, settings: Settings): Promise<OwnerKeySource> {
  const { dataDir, ownerKey, ownerPassword } = settings;
  const files = ownerFiles(dataDir);
  const made = new Set<string>();
  const unused = await app.get(CommandBus).execute(
    new CreateOwnerCommand(async () => {
      if (ownerKey) refuseIfWeak('TURNLOG_OWNER_KEY', ownerKey);
      if (ownerPassword) refuseIfWeak('TURNLOG_OWNER_PASSWORD', ownerPassword);
      return {
        key: ownerKey ?? (await secretIn(files.key, newKey(), made)),
        password: ownerPassword ?? (await secretIn(files.password, newSecret(), made)),
      };
    }),
  );
  for (const secret of unused) if (made.has(files[secret])) await rm(files[secret]);

  const works = (key = ''): boolean => app.get(Authenticator).lookUp(key) !== undefined;
  if (works(ownerKey)) return 'environment';
  if (ownerKey) {
    logger.warn(
      'TURNLOG_OWNER_KEY is ignored: it counts on first start only, and is no key of this installation.',
    );
  }
  return works(await readSecret(files.key)) ? { file: files.key } : 'elsewhere';
}
