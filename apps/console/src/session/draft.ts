import { client } from '../client.js';

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** The message that is being written. */
export class Draft {
  text = '';
  /** The last message whose sending was not confirmed. */
  private attempt?: { message: string; idempotencyKey: string };

  constructor(private readonly sessionId: string) {}

  write(text: string): void {
    this.text = text;
  }

  async send(): Promise<void> {
    const message = this.text;
    // The server may have taken a message whose answer was lost, so the same text goes under the same key.
    if (this.attempt?.message !== message) this.attempt = { message, idempotencyKey: newKey() };
    await client.sessions.messages.send(this.sessionId, { message }, this.attempt);
    this.attempt = undefined;
    // What was typed meanwhile stays.
    if (this.text.startsWith(message)) this.text = this.text.slice(message.length);
  }
}
