import type { EventLog, ReadableLog } from '../event-log.js';
import { parseAddress } from './address.js';

/** Loads the adapter on first use, so that a server on another store never loads gRPC. */
export async function openEsdbLog(url: string): Promise<EventLog> {
  const { EsdbLog } = await import('./esdb-log.js');
  return EsdbLog.open(url);
}

export async function openEsdbLogToRead(url: string): Promise<ReadableLog | undefined> {
  const { EsdbLog } = await import('./esdb-log.js');
  return EsdbLog.openToRead(url);
}

/** Names a log for a message, without its password. */
export function describeEsdbLog(url: string): string {
  const { hosts, streamPrefix } = parseAddress(url);
  return `esdb://${hosts}${streamPrefix ? `?streamPrefix=${streamPrefix}` : ''}`;
}
