import { type Draft, type RecordedEvent, unknownEvent } from '../event.js';
import { currentPayload, engineDraft } from '../upcasters.js';

export interface Login {
  readonly id: string;
  readonly digest: string;
  readonly user_id: string;
  readonly expires_at: string;
}

/** Hashes of keys, passwords and login tokens. They have a stream of their own, which no read serves. */
export interface Credentials {
  readonly keyIdsByHash: Map<string, string>;
  readonly passwordHashesByUserId: Map<string, string>;
  /** Oldest first. */
  readonly loginsByHash: Map<string, Login>;
}

interface CredentialPayloads {
  'credential.key_stored': { id: string; digest: string };
  /** A new password ends the user's logins, but for the one that set it. */
  'credential.password_stored': { id: string; digest: string; kept_login_id?: string | null };
  'credential.login_started': Login;
  'credential.login_ended': { id: string };
}

export function emptyCredentials(): Credentials {
  return { keyIdsByHash: new Map(), passwordHashesByUserId: new Map(), loginsByHash: new Map() };
}

export function credentialEvent<Type extends keyof CredentialPayloads>(
  type: Type,
  payload: CredentialPayloads[Type],
): Draft {
  return engineDraft(type, payload);
}

function endLogins({ loginsByHash }: Credentials, isOver: (login: Login) => boolean): void {
  for (const login of loginsByHash.values()) if (isOver(login)) loginsByHash.delete(login.digest);
}

const appliers: {
  [Type in keyof CredentialPayloads]: (
    credentials: Credentials,
    payload: CredentialPayloads[Type],
    now: string,
  ) => unknown;
} = {
  'credential.key_stored': ({ keyIdsByHash }, { id, digest }) => keyIdsByHash.set(digest, id),
  'credential.password_stored': (credentials, { id, digest, kept_login_id }) => {
    credentials.passwordHashesByUserId.set(id, digest);
    endLogins(credentials, (login) => login.user_id === id && login.id !== kept_login_id);
  },
  'credential.login_started': ({ loginsByHash }, login, now) => {
    for (const oldest of loginsByHash.values()) {
      if (oldest.expires_at > now) break;
      loginsByHash.delete(oldest.digest);
    }
    loginsByHash.set(login.digest, login);
  },
  'credential.login_ended': (credentials, { id }) => endLogins(credentials, (login) => login.id === id),
};

export const CREDENTIAL_EVENT_TYPES: readonly string[] = Object.keys(appliers);

export function applyToCredentials(credentials: Credentials, event: RecordedEvent): void {
  const apply = appliers[event.type as keyof CredentialPayloads];
  if (!apply) throw unknownEvent(event);
  apply(credentials, currentPayload(event) as never, event.createdAt);
}
