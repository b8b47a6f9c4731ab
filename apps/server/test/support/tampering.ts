import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import Database from 'libsql';
import { query } from '../../../../libs/log/test/postgres/databases.js';
import type { TestServer } from './server.js';

/** Changes the session rows of every generation behind a stopped server's back. */
export async function changeSessionRows({ dataDir, installation }: TestServer, assignment: string) {
  const url = installation.env.TURNLOG_DATABASE_URL;
  if (url) {
    const tables = await query(url, "SELECT schemaname FROM pg_tables WHERE tablename = 'Session'");
    for (const { schemaname } of tables) await query(url, `UPDATE ${schemaname}."Session" SET ${assignment}`);
    return;
  }
  const folder = join(dataDir, 'read-models');
  for (const file of (await readdir(folder)).filter((name) => name.endsWith('.db'))) {
    const db = new Database(join(folder, file));
    db.exec(`UPDATE Session SET ${assignment}`);
    db.close();
  }
}
