import { REFUSAL_STATUS } from '@turnlog/domain';
import Ajv, { type ValidateFunction } from 'ajv';
import addFormats from 'ajv-formats';
import type { Operation } from './document.js';
import type { WireAnswer } from './wire.js';

const ajv = addFormats(new Ajv({ keywords: ['example'] }));
const validators = new Map<string, ValidateFunction>();

/** An object that lists members may have no other. One that lists none is free-form. */
function validatorOf(schema: object) {
  const closed = JSON.stringify(schema, (_, node) =>
    node?.type === 'object' && node.properties ? { additionalProperties: false, ...node } : node,
  );
  if (!validators.has(closed)) validators.set(closed, ajv.compile(JSON.parse(closed)));
  return validators.get(closed)!;
}

function refusalFaults({ status, headers }: WireAnswer, body: any) {
  const { code, statusCode = status, retryable = [429, 503].includes(status) } = body.error ?? body;
  return [
    REFUSAL_STATUS[code] !== status && `${code} does not go with ${status}`,
    statusCode !== status && `statusCode is ${statusCode}`,
    retryable !== 'retry-after' in headers && `retryable is ${retryable}`,
    // Nothing fails here but by what was sent, so these are a 500 by another name.
    ['STORE_UNAVAILABLE', 'UNKNOWN_EVENT'].includes(code) && 'the store failed',
  ];
}

function bodyFaults({ responses }: Operation, answer: WireAnswer) {
  const { status, headers, text } = answer;
  const response = responses[status] ?? (status >= 400 ? responses.default : undefined);
  if (!response) return [`status ${status} is not documented`];
  const type = headers['content-type']?.split(';')[0] ?? '';
  if (!response.content) return [text !== '' && 'the body is not documented'];
  const schema = response.content[type]?.schema;
  if (!schema) return [`"${type}" has no schema`];
  if (type !== 'application/json') return [];

  const body = JSON.parse(text);
  const validate = validatorOf(schema);
  if (!validate(body))
    return validate.errors!.map(
      ({ instancePath, message, params }) => `body${instancePath} ${message} ${JSON.stringify(params)}`,
    );
  if (status < 400)
    return [!(schema.properties ?? schema.items ?? schema.oneOf) && 'the schema says nothing'];
  return body.error || body.code ? refusalFaults(answer, body) : [];
}

/** Each way in which an answer departs from the document, or from the rules for all answers. */
export function answerFaults(operation: Operation, answer: WireAnswer): string[] {
  const { status, headers } = answer;
  return [
    status >= 500 && status !== 503 && 'the server failed',
    [429, 503].includes(status) && !/^\d+$/.test(headers['retry-after'] ?? '') && 'Retry-After is missing',
    ...bodyFaults(operation, answer),
  ].filter((fault) => fault !== false);
}
