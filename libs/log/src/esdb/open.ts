import type { EventLog } from '../event-log.js';

/** Loads the adapter on first use, so that a server on another store never loads gRPC. */
export async function openEsdbLog(url: string): Promise<EventLog> {
  const { EsdbLog } = await import('./esdb-log.js');
  return EsdbLog.open(url);
}
