import { type Draft, EVENT_VERSION, type RecordedEvent, unknownEvent } from '../event.js';

/** Hashes of keys and passwords. They have a stream of their own, which no read serves. */
export interface Credentials {
  readonly keyIdsByHash: Map<string, string>;
  readonly passwordHashesByUserId: Map<string, string>;
}

export function emptyCredentials(): Credentials {
  return { keyIdsByHash: new Map(), passwordHashesByUserId: new Map() };
}

export function credentialStored(kind: 'key' | 'password', id: string, digest: string): Draft {
  return { type: `credential.${kind}_stored`, payloadJson: JSON.stringify({ id, digest }) };
}

export function applyToCredentials(credentials: Credentials, event: RecordedEvent): void {
  const { id, digest } = event.payload as { id: string; digest: string };
  if (event.v !== EVENT_VERSION) throw unknownEvent(event);
  if (event.type === 'credential.key_stored') credentials.keyIdsByHash.set(digest, id);
  else if (event.type === 'credential.password_stored') credentials.passwordHashesByUserId.set(id, digest);
  else throw unknownEvent(event);
}
