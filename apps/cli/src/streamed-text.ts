/** A message that arrives as deltas and then whole. Tells what of it is still to be shown. */
export class StreamedText {
  private shown = '';
  private held = '';

  add(delta: string): void {
    this.held += delta;
  }

  /** The deltas not yet shown, less half a surrogate pair or half a CRLF at their end. */
  take(): string {
    const text = this.held.replace(/[\r\ud800-\udbff]$/, '');
    this.held = this.held.slice(text.length);
    this.shown += text;
    return text;
  }

  /** Lets the whole message stand in for its deltas. Shown text cannot be taken back, so a revision starts anew. */
  complete(message: string): { text: string; isRevision: boolean } {
    const { shown } = this;
    this.shown = this.held = '';
    if (message.startsWith(shown)) return { text: message.slice(shown.length), isRevision: false };
    return shown.endsWith(message) ? { text: '', isRevision: false } : { text: message, isRevision: true };
  }
}
