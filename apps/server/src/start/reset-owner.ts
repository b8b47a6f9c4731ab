import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { newKey, newSecret, resetOwner } from '@turnlog/engine';
import { openExistingLog, openLog } from './open-log.js';
import { ownerFiles } from './owner.js';
import { readStoreSettings } from './settings.js';

/** For an owner who is locked out. Whoever can open the log may do this, as they could read or write it anyway. */
export async function resetOwnerOnHost(options: { data?: string; email?: string }): Promise<string> {
  process.umask(0o077);
  const settings = readStoreSettings(options.data, process.env);
  const { dataDir } = settings;
  await (await openExistingLog(settings)).close();
  await mkdir(dataDir, { recursive: true });

  const files = ownerFiles(dataDir);
  const secrets = { key: newKey(), password: newSecret() };
  const names = ['key', 'password'] as const;
  const log = await openLog(settings);
  try {
    // Written first, so that a folder that cannot be written locks nobody out.
    for (const name of names) await writeFile(`${files[name]}.new`, `${secrets[name]}\n`, { flush: true });
    const email = await resetOwner(log, secrets, options.email);
    for (const name of names) await rename(`${files[name]}.new`, files[name]);
    return `${email} has a new key in ${files.key} and a new password in ${files.password}.`;
  } finally {
    for (const name of names) await rm(`${files[name]}.new`, { force: true });
    await log.close();
  }
}
