import type { Operation } from './document.js';
import type { Draft } from './drafts.js';
import type { WireRequest } from './wire.js';

/** Goes into a URL or into JSON as it is written. */
export class Verbatim {
  constructor(readonly text: string) {}
}

const inUrl = (value: unknown) =>
  value instanceof Verbatim ? value.text : encodeURIComponent(Buffer.from(String(value)).toString());

/** HTTP has no way to send a control character in a header. */
const inHeader = (value: unknown) => Buffer.from(String(value).replace(/\p{Cc}/gu, '?')).toString('latin1');

/** A wait that is granted would look like a hang. */
const withoutWait = (name: string, value: unknown) =>
  name === 'wait' &&
  /^\d+$/.test(value instanceof Verbatim ? value.text : JSON.stringify(value).replaceAll('"', ''))
    ? 0
    : value;

function inJson(value: unknown): string {
  if (value instanceof Verbatim) return value.text;
  if (Array.isArray(value)) return `[${value.map(inJson)}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  return `{${Object.entries(value).map(([name, each]) => `${JSON.stringify(name)}:${inJson(withoutWait(name, each))}`)}}`;
}

export const inBody = (body: unknown) => (Buffer.isBuffer(body) ? body : Buffer.from(inJson(body)));

/** An array in the query is a parameter that is repeated. */
export function encode(
  { method, path: template }: Operation,
  { path, query, header, body }: Draft,
): WireRequest {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().map((value) => `${inUrl(name)}=${inUrl(withoutWait(name, value))}`),
  );
  return {
    method,
    path:
      template.replace(/\{(\w+)\}/g, (_, name) => inUrl(path[name])) +
      (pairs.length > 0 ? `?${pairs.join('&')}` : ''),
    headers: Object.fromEntries(Object.entries(header).map(([name, value]) => [name, inHeader(value)])),
    body: body === undefined ? undefined : inBody(body),
  };
}
