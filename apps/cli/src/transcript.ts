import type { SessionEvent } from '@turnlog/sdk';
import { describeEvent, speechOf } from './describe-event.js';
import { safeText } from './escape.js';
import { StreamedText } from './streamed-text.js';

const gutter = (seq: number | '', label: string): string =>
  `${String(seq).padStart(6)}  ${label.padEnd(8)}  `;

/** Later lines are indented, so no text can pass for an entry of its own. */
const body = (text: string): string => safeText(text).replaceAll('\n', `\n${gutter('', '')}`);

/** Turns stored lines into text for a person. Each method gives what to print next. */
export class Transcript {
  /** The message being streamed, with its latest event. */
  private speech?: { text: StreamedText; event: SessionEvent };
  private isLineOpen = false;

  add(line: string): string {
    const event = JSON.parse(line) as SessionEvent;
    const said = speechOf(event);
    if (said !== undefined) return this.addSpeech(event, said);

    const entry = describeEvent(event, line);
    if (!entry) return '';
    // What happens beside the turn, such as the next message arriving, does not cut its speech short.
    const isOfSameTurn = this.speech?.event.turnId === event.turnId;
    const before = isOfSameTurn ? this.end() : this.closeLine();
    return `${before}${gutter(event.seq, entry.label)}${body(entry.text)}\n`;
  }

  /** Shows the deltas so far, for a reader who is following live. */
  flush(): string {
    return this.speech ? this.say(this.speech.event, this.speech.text.take()) : '';
  }

  /** Half-streamed text stays. */
  end(): string {
    return this.flush() + this.closeLine();
  }

  private addSpeech(event: SessionEvent, said: string): string {
    const earlier = this.speech?.event.turnId === event.turnId ? this.speech : undefined;
    const before = earlier ? '' : this.end();
    const speech = earlier?.text ?? new StreamedText();
    this.speech = { text: speech, event };
    if (event.type === 'assistant_delta') {
      speech.add(said);
      return before;
    }
    const { text, isRevision } = speech.complete(said);
    return before + (isRevision ? this.closeLine() : '') + this.say(event, text) + this.closeLine();
  }

  private say({ seq, actor }: SessionEvent, text: string): string {
    if (!text) return '';
    const start = this.isLineOpen ? '' : gutter(seq, actor.kind);
    this.isLineOpen = true;
    return start + body(text);
  }

  private closeLine(): string {
    if (!this.isLineOpen) return '';
    this.isLineOpen = false;
    return '\n';
  }
}
