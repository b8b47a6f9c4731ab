import type { SessionEvent } from '@turnlog/sdk';
import { speechOf } from './describe-event.js';
import { StreamedText } from './streamed-text.js';

/** What the agent says in one turn. */
export class TurnSpeech {
  private readonly messages: string[] = [];
  private deltas = '';
  private readonly streamed = new StreamedText();

  /** Gives the text to show next. Each whole message ends its line. */
  add(event: SessionEvent): string {
    const said = speechOf(event);
    if (said === undefined) return '';
    if (event.type === 'assistant_delta') {
      this.deltas += said;
      this.streamed.add(said);
      return this.streamed.take();
    }
    this.deltas = '';
    this.messages.push(said);
    const { text, isRevision } = this.streamed.complete(said);
    return `${isRevision ? '\n' : ''}${text}\n`;
  }

  /** Ends the line of a half-streamed message. */
  end(): string {
    return this.deltas && '\n';
  }

  /** The whole messages, and a half-streamed one after them. */
  get text(): string {
    return (this.deltas ? [...this.messages, this.deltas] : this.messages).join('\n');
  }
}
