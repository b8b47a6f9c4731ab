import { randomBytes } from 'node:crypto';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { INestApplicationContext } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { CreateOwnerCommand, WorkspaceStore } from '@turnlog/engine';
import type { Settings } from './settings.js';

/** Where the operator can find a key that works. */
export type OwnerKeySource = { file: string } | 'environment' | 'elsewhere';

/** The file is on disk before the log has the hash, so no crash leaves an owner whose secret nobody has. */
async function newSecret(path: string, prefix: string): Promise<string> {
  const secret = prefix + randomBytes(32).toString('base64url');
  await rm(path, { force: true });
  await writeFile(path, `${secret}\n`, { mode: 0o600, flush: true });
  return secret;
}

/** Creates the owner on first start. */
export async function ensureOwner(app: INestApplicationContext, settings: Settings): Promise<OwnerKeySource> {
  const { dataDir, ownerKey, ownerPassword } = settings;
  const keyFile = join(dataDir, 'owner.key');
  await app.get(CommandBus).execute(
    new CreateOwnerCommand(async () => ({
      key: ownerKey ?? (await newSecret(keyFile, 'tl_')),
      password: ownerPassword ?? (await newSecret(join(dataDir, 'owner.password'), '')),
    })),
  );

  const works = (key = ''): boolean => app.get(WorkspaceStore).callerWithKey(key.trim()) !== undefined;
  if (works(ownerKey)) return 'environment';
  if (ownerKey)
    console.warn(
      'TURNLOG_OWNER_KEY is ignored: it counts on first start only, and is no key of this installation.',
    );
  return works(await readFile(keyFile, 'utf8').catch(() => '')) ? { file: keyFile } : 'elsewhere';
}
