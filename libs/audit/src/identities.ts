import { currentPayload, type RecordedEvent, type WorkspacePayloads } from '@turnlog/domain';

/** Who is behind a `by`. A personal key has both members, and `system` neither. */
export interface Identity {
  readonly user: { readonly id: string; readonly name: string; readonly email: string } | null;
  readonly key: { readonly id: string; readonly name: string } | null;
}

/** Everyone that the workspace has ever had. Its state would not do: that forgets a revoked key. */
export class Identities {
  private readonly users = new Map<string, Identity['user']>();
  private readonly keys = new Map<string, WorkspacePayloads['key.issued']>();

  add(event: RecordedEvent): void {
    if (event.type === 'user.created') {
      const { user_id: id, name, email } = currentPayload(event) as WorkspacePayloads['user.created'];
      this.users.set(`user:${id}`, { id, name, email });
    } else if (event.type === 'key.issued') {
      const key = currentPayload(event) as WorkspacePayloads['key.issued'];
      this.keys.set(`key:${key.key_id}`, key);
    }
  }

  of(by: string): Identity {
    const key = this.keys.get(by);
    return {
      user: this.users.get(key ? `user:${key.user_id}` : by) ?? null,
      key: key ? { id: key.key_id, name: key.name } : null,
    };
  }
}
