/** Requests that follow an operation's schemas. */
import fc from 'fast-check';
import type { Operation, Parameter } from './document.js';
import { BLOB, type Lookup, REAL_VALUES, type Scene } from './scenes.js';

export interface Draft {
  path: Record<string, unknown>;
  query: Record<string, unknown>;
  header: Record<string, unknown>;
  body?: unknown;
}

/** Text that a schema allows, and that a parser, a query or a store could trip over. */
export const AWKWARD_TEXTS = [
  '',
  ' ',
  '\u0000',
  'a\u0000b',
  '\ud800',
  'a\udfffb',
  '\r\n',
  '\u2028',
  '👩‍👩‍👧‍👦',
  'İß',
  '%_\\',
  `'"`,
  '$1',
  '..',
  '../..',
  '__proto__',
  'constructor',
  'toString',
  'null',
  'default',
  '0',
  '2147483648',
  '0000-01-01',
  '9999-12-31T23:59:59.9999-23:59',
  '7ZZZZZZZZZZZZZZZZZZZZZZZZZ',
];

const EDGES = [0, 1, 2, 2 ** 31 - 1, 2 ** 31, 2 ** 32, Number.MAX_SAFE_INTEGER];

const mostly = <Value>(usual: fc.Arbitrary<Value>, rare: fc.Arbitrary<Value>) =>
  fc.oneof({ arbitrary: usual, weight: 9 }, { arbitrary: rare, weight: 1 });

function texts({ format, pattern, minLength = 0, maxLength = 200 }): fc.Arbitrary<unknown> {
  if (format === 'binary') return mostly(fc.constant(BLOB), fc.uint8Array().map(Buffer.from));
  if (format === 'email') return fc.emailAddress();
  const allowed = (text: string) =>
    text.length >= minLength && text.length <= maxLength && new RegExp(pattern ?? '', 'u').test(text);
  const awkward = [...AWKWARD_TEXTS, 'x'.repeat(maxLength)].filter(allowed);
  // fast-check cannot follow a negated Unicode class. Any plain text fits those here.
  const plain =
    pattern?.startsWith('^') && !pattern.includes('\\p')
      ? fc.stringMatching(new RegExp(pattern, 'u'))
      : fc.string({ minLength, maxLength, unit: 'grapheme-ascii' });
  return fc.oneof(plain.filter(allowed), ...(awkward.length > 0 ? [fc.constantFrom(...awkward)] : []));
}

function integers({ minimum: min = 0, maximum: max = Number.MAX_SAFE_INTEGER }) {
  const edges = [min, max, ...EDGES].filter((edge) => edge >= min && edge <= max);
  return fc.oneof(fc.integer({ min, max: Math.min(max, min + 10) }), fc.constantFrom(...edges));
}

function objects({ properties, required = [] }: any) {
  if (!properties) {
    const keys = fc.constantFrom(...AWKWARD_TEXTS, 'id', 'tool_use_id', 'text', 'blob');
    return fc.dictionary(keys, fc.oneof(keys, fc.jsonValue({ maxDepth: 2 })), { maxKeys: 3 });
  }
  const members = Object.entries(properties).map(([name, schema]) => {
    const value = valuesOf(schema, name);
    return [name, required.includes(name) ? value : fc.option(value, { nil: undefined, freq: 2 })];
  });
  return fc.record(Object.fromEntries(members));
}

function inventedValues(schema: any, name: string): fc.Arbitrary<unknown> {
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (schema.oneOf) return fc.oneof(...schema.oneOf.map((each) => valuesOf(each, name)));
  const { type, items, minItems = 0, maxItems = Infinity } = schema;
  if (type === 'string') return texts(schema);
  if (type === 'integer' || type === 'number') return integers(schema);
  if (type === 'boolean') return fc.boolean();
  if (type === 'object') return objects(schema);
  if (type === 'array')
    return fc.array(valuesOf(items, name), {
      minLength: minItems,
      maxLength: Math.min(maxItems, minItems + 2),
    });
  throw new Error(`${name} has no type: ${JSON.stringify(schema)}`);
}

/** Where the installation has a value by that name, it is mostly a lookup, which `fill` replaces. */
function valuesOf(schema: any, name: string, segment = ''): fc.Arbitrary<unknown> {
  const key = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const reals = REAL_VALUES[schema.type] ?? {};
  const real = reals[`${segment}/${key}`] ?? reals[key];
  const invented = inventedValues(schema, name);
  const values = real && !schema.format ? mostly(fc.constant(real), invented) : invented;
  return schema.nullable ? mostly(values, fc.constant(null)) : values;
}

export function draftsOf({ path, parameters, requestBody, responses }: Operation): fc.Arbitrary<Draft> {
  const segments = path.split('/');
  const valueOf = ({ name, schema, required }: Parameter) => {
    const value = valuesOf(schema, name, segments[segments.indexOf(`{${name}}`) - 1]);
    return required ? value : fc.option(value, { nil: undefined, freq: 2 });
  };
  const valuesIn = (place: Parameter['in']) =>
    Object.fromEntries(
      parameters.filter((each) => each.in === place).map((each) => [each.name, valueOf(each)]),
    );
  const [type, { schema }] = Object.entries(requestBody?.content ?? {})[0] ?? [undefined, {}];
  const answerTypes = Object.values(responses).flatMap(({ content = {} }) => Object.keys(content));
  return fc.record({
    path: fc.record(valuesIn('path')),
    query: fc.record(valuesIn('query')),
    header: fc.record({
      ...valuesIn('header'),
      accept: fc.constantFrom(...answerTypes),
      'content-type': fc.constant(type),
    }),
    body: schema ? valuesOf(schema, 'body') : fc.constant(undefined),
  });
}

/** A copy with the scene's values in place of lookups, and without what is left out. */
export async function fill(value: any, scene: Scene): Promise<any> {
  if (typeof value === 'function') return (value as Lookup)(scene);
  if (typeof value !== 'object' || value === null || Buffer.isBuffer(value)) return value;
  const entries: [string, unknown][] = [];
  for (const [key, each] of Object.entries(value))
    if (each !== undefined) entries.push([key, await fill(each, scene)]);
  return Array.isArray(value) ? entries.map(([, each]) => each) : Object.fromEntries(entries);
}
