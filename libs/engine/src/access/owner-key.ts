import { type Draft, SCOPES, workspaceEvent } from '@turnlog/domain';

export const OWNER_KEY_NAME = 'owner';

export const ownerKeyIssued = (key_id: string, user_id: string): Draft =>
  workspaceEvent('key.issued', { key_id, name: OWNER_KEY_NAME, user_id, scopes: SCOPES, profile_ids: null });
