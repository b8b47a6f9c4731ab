/** Drivers and parsers quote the data that they failed on, and the log must hold none of it. */
const MAX_LENGTH = 1000;
const MAX_CAUSES = 4;

/** Its messages hold the text that could not be parsed, not always in quotes. */
const SYNTAX_ERROR = /\bSyntaxError: .*/s;
/** From the first quote to the last, since data has quotes of its own. An apostrophe opens none. */
const QUOTED = /("|(?<!\w)')(?:.*\1|.*)/gs;
const FROM_QUOTE_OR_LAST_WORD = /(?:"|(?<!\w)').*|\S*$/s;
const URL_USER = /(?<=:\/\/)\S*@/g;
const URL_QUERY = /(?<=:\/\/[^\s?]*)\?\S*/g;

export function redacted(text: string): string {
  // In a text that is cut, the last quote may be within the data, and the last word half a URL.
  const kept =
    text.length > MAX_LENGTH ? text.slice(0, MAX_LENGTH).replace(FROM_QUOTE_OR_LAST_WORD, '…') : text;
  return kept
    .replace(SYNTAX_ERROR, 'SyntaxError')
    .replace(QUOTED, '"…"')
    .replace(URL_USER, '')
    .replace(URL_QUERY, '')
    .replace(/\s+/g, ' ')
    .trim();
}

export interface ErrorRecord {
  message: string;
  code?: string | number;
  stack?: string[];
  causes?: ErrorRecord[];
}

/** Names what is kept: an error's other members hold such things as a query's arguments. */
export function recordOf(error: unknown, depth = 0): ErrorRecord {
  if (typeof error === 'string') return { message: redacted(error) };
  const { name, message, code, stack, cause, errors } = Object(error) as Partial<
    AggregateError & { code: unknown }
  >;
  if (typeof message !== 'string') return { message: 'Something other than an error was thrown.' };
  const causes = [cause, ...(Array.isArray(errors) ? errors : [])].filter((each) => each !== undefined);
  return {
    message: redacted(`${name ?? 'Error'}: ${message}`),
    code: typeof code === 'string' || typeof code === 'number' ? code : undefined,
    stack: depth === 0 ? framesOf(stack, message) : undefined,
    causes:
      causes.length > 0 && depth < MAX_CAUSES
        ? causes.slice(0, MAX_CAUSES).map((each) => recordOf(each, depth + 1))
        : undefined,
  };
}

/** A stack begins with the message, whose own lines may look like frames. */
function framesOf(stack: string | undefined, message: string): string[] | undefined {
  return stack?.replace(message, '').match(/(?<=^ +at ).*/gm) ?? undefined;
}
