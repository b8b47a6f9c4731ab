/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** The server may have taken a write whose answer was lost, so a body keeps its key until it is confirmed. */
export class Attempts {
  private readonly keys = new Map<string, string>();

  async send<Body, Reply>(
    body: Body,
    write: (body: Body, options: { idempotencyKey: string }) => Promise<Reply>,
  ): Promise<Reply> {
    const text = JSON.stringify(body);
    const idempotencyKey = this.keys.get(text) ?? newKey();
    this.keys.set(text, idempotencyKey);
    const reply = await write(body, { idempotencyKey });
    this.keys.delete(text);
    return reply;
  }
}
