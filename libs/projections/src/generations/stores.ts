/** Each database's Prisma client and driver are loaded only by a server that uses them. */
import type pg from 'pg';
import type { GenerationStore } from './generation.js';

export async function openSqliteGenerations(folder: string): Promise<GenerationStore> {
  const { SqliteGenerations } = await import('./sqlite-generations.js');
  return new SqliteGenerations(folder);
}

export async function openPostgresGenerations(url: string, pool: pg.Pool): Promise<GenerationStore> {
  const { PostgresGenerations } = await import('./postgres-generations.js');
  return new PostgresGenerations(url, pool);
}
