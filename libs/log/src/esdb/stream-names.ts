import {
  CREDENTIALS_STREAM,
  DATABASES_STREAM,
  reservationStream,
  sessionStream,
  TRANSFERS_STREAM,
  WORKSPACE_STREAM,
} from '../streams.js';

const WHOLE_NAMES = [WORKSPACE_STREAM, CREDENTIALS_STREAM, DATABASES_STREAM, TRANSFERS_STREAM];
const CATEGORIES = [sessionStream(''), reservationStream('')];

/** What one log's streams are called in a store that may hold other logs and other programs' streams. */
export class StreamNames {
  /** Matches the log's streams, here and in the server's filter. */
  readonly pattern: RegExp;
  /** Holds the log's id and format. It is no stream of the log. */
  readonly identity: string;
  private readonly prefix: string;

  /** A prefix holds no dot or dash, so no log's names can match another's pattern. */
  constructor(streamPrefix: string | undefined) {
    this.prefix = streamPrefix ? `${streamPrefix}.` : '';
    this.identity = `${this.prefix}turnlog`;
    const names = [...WHOLE_NAMES.map((name) => `${name}$`), ...CATEGORIES];
    this.pattern = new RegExp(`^${this.prefix.replace('.', '\\.')}(?:${names.join('|')})`);
  }

  nameOf(stream: string): string {
    const name = this.prefix + stream;
    // Its events would be stored, and then left out of `readAll` and `watch`.
    if (!this.pattern.test(name)) throw new Error(`${stream} is not among the streams of a log.`);
    return name;
  }

  streamOf(name: string): string | undefined {
    return this.pattern.test(name) ? name.slice(this.prefix.length) : undefined;
  }
}
