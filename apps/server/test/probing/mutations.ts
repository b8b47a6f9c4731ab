/** Ways to spoil a request. */
import fc from 'fast-check';
import type { Operation } from './document.js';
import { AWKWARD_TEXTS, type Draft } from './drafts.js';
import { inBody, Verbatim } from './encoding.js';

const verbatim = (...texts: string[]) => texts.map((text) => new Verbatim(text));
const NUMBERS = verbatim(
  '-1',
  '-0',
  '0.5',
  '1e3',
  '1e999',
  '2147483648',
  '9007199254740993',
  '9'.repeat(400),
);
const NAMES = [
  'unknown',
  '',
  '__proto__',
  'constructor',
  'toString',
  'a[b]',
  '\u0000',
  '\ud800',
  'n'.repeat(300),
];

const IN_JSON = [
  ...AWKWARD_TEXTS,
  ...NUMBERS,
  ...verbatim('null', 'true', '[]', '{}', '[null]', '[[]]', '[{}]', '["a",1]'),
  ...verbatim('{"__proto__":{"a":1}}', '{"constructor":null}', '{"toString":1,"valueOf":1}', '{"length":1}'),
  ...verbatim('['.repeat(20_000) + ']'.repeat(20_000), `${'{"a":'.repeat(20_000)}1${'}'.repeat(20_000)}`),
  ...[201, 70_000, 600_000].map((length) => 'x'.repeat(length)),
  '\u0000'.repeat(150_000),
];

/** Node itself refuses a request whose line and headers pass 16 KiB. */
const IN_URL = [
  ...AWKWARD_TEXTS,
  ...NUMBERS,
  ...verbatim('%', '%zz', '%E0%A4%A', '%ED%A0%80', '%C0%80', '%FF', '%2F', '%252F', '+', ';', '*'),
  ...[201, 3000].map((length) => 'x'.repeat(length)),
];

const CONTENT_TYPES = [
  '',
  ';',
  'text/plain',
  'application/json',
  'application/json; charset=utf-16',
  'APPLICATION/JSON',
  'application/octet-stream',
  'application/x-www-form-urlencoded',
  'multipart/form-data',
];
const HEADER_NAMES = ['accept', 'authorization', 'content-encoding', 'cookie', 'origin', 'traceparent'];
const IN_HEADER = [...AWKWARD_TEXTS, '-1', 'Bearer', 'Bearer unknown', 'a=%', 'gzip', 'x'.repeat(3000)];

/** Gives one of the choices. A mutation takes all of its decisions this way, since it cannot know the request before. */
type Pick = <Choice>(choices: readonly Choice[]) => Choice;

const isContainer = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Buffer.isBuffer(value) && !(value instanceof Verbatim);

/** Every value at or below `holder[key]`, as what holds it and its key there. */
function placesIn(holder: object, key: string): [any, string][] {
  const value = holder[key];
  return [
    [holder, key],
    ...(isContainer(value) ? Object.keys(value).flatMap((each) => placesIn(value, each)) : []),
  ];
}

/** An assignment to `__proto__` would add no member. */
const define = (holder: object, name: string, value: unknown) =>
  Object.defineProperty(holder, name, { value, enumerable: true, writable: true, configurable: true });

const nameIn = (values: object, pick: Pick) => pick(Object.keys(values)) ?? pick(NAMES);

const MUTATIONS: Record<string, (draft: Draft, pick: Pick) => unknown> = {
  'a wrong value in the body': (draft, pick) => define(...pick(placesIn(draft, 'body')), pick(IN_JSON)),
  'a missing field': (draft, pick) => {
    const [holder, key] = pick(placesIn(draft, 'body'));
    return Array.isArray(holder) ? holder.splice(Number(key), 1) : delete holder[key];
  },
  'an unknown field': (draft, pick) => {
    const values = placesIn(draft, 'body').map(([holder, key]) => holder[key]);
    const objects = values.filter((value) => isContainer(value) && !Array.isArray(value));
    define(pick(objects) ?? (draft.body = {}), pick(NAMES), pick(IN_JSON));
  },
  'damaged bytes': (draft, pick) => {
    const bytes = inBody(draft.body ?? {});
    const half = bytes.subarray(0, bytes.length / 2);
    const rest = bytes.subarray(half.length);
    const damaged = [
      [],
      [half],
      [bytes, bytes],
      [half, Buffer.of(0xff), rest],
      [Buffer.from('\ufeff'), bytes],
    ];
    draft.body = Buffer.concat(pick(damaged));
  },
  'a wrong value in the path': ({ path }, pick) => define(path, nameIn(path, pick), pick(IN_URL)),
  'a wrong value in the query': ({ query }, pick) => define(query, nameIn(query, pick), pick(IN_URL)),
  'a missing parameter': ({ query }, pick) => delete query[nameIn(query, pick)],
  'an unknown parameter': ({ query }, pick) => define(query, pick(NAMES), pick(IN_URL)),
  'a repeated parameter': ({ query }, pick) => {
    const name = nameIn(query, pick);
    define(query, name, [Object.hasOwn(query, name) ? query[name] : '', pick(IN_URL)].flat());
  },
  'a wrong content type': ({ header }, pick) => (header['content-type'] = pick(CONTENT_TYPES)),
  'a wrong header': ({ header }, pick) =>
    (header[pick([...Object.keys(header), ...HEADER_NAMES])] = pick(IN_HEADER)),
  'a missing header': ({ header }, pick) => delete header[nameIn(header, pick)],
};

export interface Mutation {
  name: string;
  choices: number[];
}

/** Wrong values have the most ways to go wrong, so those in a part that the operation has come most often. */
export function mutationsOf({ parameters, requestBody }: Operation): fc.Arbitrary<Mutation> {
  const parts = new Set([...parameters.map((each) => each.in), requestBody && 'body']);
  const names = Object.keys(MUTATIONS).map((name) => ({
    arbitrary: fc.constant(name),
    weight: parts.has(/^a wrong value in the (\w+)$/.exec(name)?.[1] ?? '') ? 6 : 1,
  }));
  const choices = fc.array(fc.noBias(fc.nat()), { minLength: 3, maxLength: 3 });
  return fc.record({ name: fc.oneof(...names), choices });
}

export function mutate(draft: Draft, { name, choices }: Mutation) {
  const left = [...choices];
  MUTATIONS[name](draft, (among) => among[left.pop()! % among.length]);
}
