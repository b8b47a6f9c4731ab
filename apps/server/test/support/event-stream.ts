import { createParser, type EventSourceMessage } from 'eventsource-parser';

/** An open SSE response. It reads only when asked to, so left alone it is a stalled reader. */
export class EventStream {
  readonly headers: Headers;
  private readonly reader: ReadableStreamDefaultReader<string>;
  private readonly frames: EventSourceMessage[] = [];
  private readonly comments: string[] = [];
  private readonly parser = createParser({
    onEvent: (frame) => this.frames.push(frame),
    onComment: (comment) => this.comments.push(comment),
  });

  constructor(response: Response) {
    this.headers = response.headers;
    this.reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  }

  /** The next `count` frames. */
  async take(count: number) {
    while (this.frames.length < count) {
      if (!(await this.pull()))
        throw new Error(`The stream ended after ${this.frames.length} of ${count} frames.`);
    }
    return this.frames.splice(0, count);
  }

  /** Every frame until the server ends the response. A connection that is cut instead rejects. */
  async rest() {
    while (await this.pull());
    return this.frames.splice(0);
  }

  /** The first comment that arrives from now on. */
  async nextComment() {
    this.comments.length = 0;
    while (this.comments.length === 0 && (await this.pull()));
    return this.comments[0];
  }

  close() {
    return this.reader.cancel();
  }

  private async pull() {
    const { done, value } = await this.reader.read();
    if (!done) this.parser.feed(value);
    return !done;
  }
}

export const idsOf = (frames: EventSourceMessage[]) => frames.map(({ id }) => Number(id));
export const linesOf = (frames: EventSourceMessage[]) => frames.map(({ data }) => data);
