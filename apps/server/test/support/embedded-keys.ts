import { hash, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import {
  credentialStored,
  type Draft,
  EVENT_VERSION,
  type Scope,
  SYSTEM,
  workspaceEvent,
} from '@turnlog/domain';
import {
  chunkOf,
  CREDENTIALS_STREAM,
  type EventLog,
  eventId,
  eventIdPrefix,
  eventsOf,
  readChunks,
  SqliteLog,
  StoredEvent,
  WORKSPACE_STREAM,
} from '@turnlog/log';
import { ulid } from 'ulid';

async function appendTo(log: EventLog, stream: string, { type, payloadJson }: Draft) {
  let last!: StoredEvent;
  for await (const chunk of readChunks(log, stream, 0)) last = eventsOf(chunk).at(-1)!;
  const seq = last.seq + 1;
  const head = {
    id: eventId(eventIdPrefix(Date.now()), seq),
    sessionId: last.sessionId,
    seq,
    type,
    v: EVENT_VERSION,
    actor: SYSTEM.actor,
    by: SYSTEM.by,
    turnId: null,
    createdAt: last.createdAt,
  };
  await log.append(chunkOf(stream, [StoredEvent.seal(head, payloadJson, last.hash)]));
}

/** Writes keys into the embedded log of a stopped server, and gives the header for each by its name. */
export async function issueKeys(dataDir: string, userId: string, scopesByName: Record<string, Scope[]>) {
  const log = await SqliteLog.open(join(dataDir, 'log.db'));
  const headers: Record<string, { authorization: string }> = {};
  for (const [name, scopes] of Object.entries(scopesByName)) {
    const [id, key] = [ulid(), randomUUID()];
    await appendTo(log, CREDENTIALS_STREAM, credentialStored('key', id, hash('sha256', key)));
    await appendTo(
      log,
      WORKSPACE_STREAM,
      workspaceEvent('key.issued', { key_id: id, name, user_id: userId, scopes }),
    );
    headers[name] = { authorization: `Bearer ${key}` };
  }
  await log.close();
  return headers;
}
