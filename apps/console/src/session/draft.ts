import { client } from '../client.js';
import { Attempts } from '../parts/attempts.js';

/** The message that is being written. */
class Draft {
  private text = '';
  private sending?: Promise<void>;
  private readonly attempts = new Attempts();
  private readonly listeners = new Set<() => void>();

  constructor(private readonly sessionId: string) {}

  readonly getText = (): string => this.text;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  write(text: string): void {
    this.text = text;
    for (const listener of this.listeners) listener();
  }

  /** Joins a sending that is under way. */
  send(): Promise<void> {
    return (this.sending ??= this.deliver(this.text).finally(() => (this.sending = undefined)));
  }

  private async deliver(message: string): Promise<void> {
    await this.attempts.send({ message }, (body, options) =>
      client.sessions.messages.send(this.sessionId, body, options),
    );
    // What was typed meanwhile stays.
    if (this.text.startsWith(message)) this.write(this.text.slice(message.length));
  }
}

const drafts = new Map<string, Draft>();

/** It lasts until the page is reloaded. */
export function draftOf(userId: string, sessionId: string): Draft {
  const key = `${userId} ${sessionId}`;
  if (!drafts.has(key)) drafts.set(key, new Draft(sessionId));
  return drafts.get(key)!;
}
