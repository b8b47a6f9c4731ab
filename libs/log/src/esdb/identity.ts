/** A log's id and format version are the newest event of a stream of their own. */
import { ulid, ulidToUUID } from 'ulid';
import { UnusableLog } from '../errors.js';
import { FORMAT_VERSION, requireKnownFormat } from '../format.js';
import { objectIn } from '../json-object.js';
import type { Connection } from './connection.js';
import { missingEvents } from './failures.js';
import { append } from './messages.js';
import { isDeleted, readNewest } from './read-stream.js';

export async function readLogId(connection: Connection, name: string): Promise<string | undefined> {
  const event = await readNewest(connection, name);
  if (!event) return undefined;
  const { id, format_version: version } = objectIn(event.data);
  if (typeof id !== 'string' || typeof version !== 'number') {
    throw new UnusableLog(
      `The EventStoreDB stream ${name} is another program's. Give this log a streamPrefix of its own.`,
    );
  }
  requireKnownFormat(version, `The log in EventStoreDB stream ${name}`);
  return id;
}

/** Of nodes that start at once, one wins the append, and all read back what it wrote. */
export async function settleLogId(connection: Connection, name: string): Promise<string> {
  const known = await readLogId(connection, name);
  if (known) return known;
  if (await isDeleted(connection, name)) throw missingEvents(name, 1);

  const id = ulid();
  const json = Buffer.from(JSON.stringify({ id, format_version: FORMAT_VERSION }));
  await connection.append(append(name, 0, [{ uuid: ulidToUUID(id), type: 'log.created', json }]));
  const settled = await readLogId(connection, name);
  if (!settled) throw missingEvents(name, 1);
  return settled;
}
