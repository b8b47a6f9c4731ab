import type { ArgumentMetadata, PipeTransform, Type } from '@nestjs/common';
import { invalidField, Refusal } from '@turnlog/domain';
import { isObject, validateSync } from 'class-validator';
import type { FastifyRequest } from 'fastify';
import { parseJsonBody } from './json-body.js';

/** Turns a value as people write it into the value that is checked. What it cannot turn, it leaves for the check. */
export type Normalize = (value: unknown, path: string) => unknown;

const fieldsByDto = new WeakMap<object, Map<string, Normalize>>();

/** The name is the caller's own text, so only its start is repeated. */
function unknownField(name: string, hint: string): Refusal {
  return invalidField(name.slice(0, 100), `is not known here. ${hint}`);
}

/** Makes a property one that a request may carry. */
export function Accepted(normalize: Normalize = (value) => value): PropertyDecorator {
  return (prototype, name) => {
    // A subclass starts from its parent's fields.
    const fields = fieldsByDto.get(prototype) ?? new Map(fieldsByDto.get(Object.getPrototypeOf(prototype)));
    fieldsByDto.set(prototype, fields.set(name as string, normalize));
  };
}

/** Fills a DTO and has class-validator check it. Only declared fields are read, and none is walked or copied. */
export function toDto<Dto extends object>(dtoClass: Type<Dto>, input: unknown, path = ''): Dto {
  if (!isObject<Record<string, unknown>>(input))
    throw invalidField(path || 'The body', 'must be a JSON object.');
  const pathOf = (name: string): string => (path ? `${path}.${name}` : name);
  const fields = fieldsByDto.get(dtoClass.prototype)!;
  const unknown = Object.keys(input).find((name) => !fields.has(name));
  if (unknown !== undefined)
    throw unknownField(pathOf(unknown), `The fields are ${[...fields.keys()].join(', ')}.`);

  const dto = new dtoClass() as Record<string, unknown>;
  for (const [name, normalize] of fields) {
    if (input[name] !== undefined) dto[name] = normalize(input[name], pathOf(name));
  }
  const [error] = validateSync(dto, { stopAtFirstError: true });
  if (!error) return dto as Dto;

  const field = pathOf(error.property);
  const [[constraint, cause]] = Object.entries(error.constraints!) as [[string, string]];
  if (constraint === 'maxBytes') throw new Refusal('PAYLOAD_TOO_LARGE', `${field} ${cause}`, { field });
  throw invalidField(field, error.value === undefined ? 'is required.' : cause);
}

/** For a route that takes no field: it needs no body, and one that it is sent must be `{}`. */
export function requireNoFields(body: unknown): void {
  if (!(body as Buffer | undefined)?.length) return;
  const { value } = parseJsonBody(body as Buffer);
  if (!isObject(value)) throw invalidField('The body', 'must be a JSON object.');
  const [name] = Object.keys(value);
  if (name !== undefined) throw unknownField(name, 'This route takes no field.');
}

/** For a field that only some requests need. */
export function required<Value>(value: Value | undefined, field: string, when: string): Value {
  if (value === undefined) throw invalidField(field, `is required when ${when}.`);
  return value;
}

/** Refuses the first of these fields that is set, since the request has no use for it. */
export function requireUnset(fields: Record<string, unknown>, when: string): void {
  const field = Object.keys(fields).find((name) => fields[name] !== undefined);
  if (field) throw invalidField(field, `is not known here when ${when}.`);
}

/** A parameter that is ignored in silence could be one that the caller relies on, such as a guard. */
export function refuseStrayQuery(request: FastifyRequest): Refusal | undefined {
  if (!request.url.includes('?') || request.routeOptions.config.takesQuery !== false) return undefined;
  const [name] = Object.keys(request.query as object);
  return name === undefined ? undefined : unknownField(name, 'This route takes no query.');
}

/** Stands in for Nest's ValidationPipe, which spends more time copying a body than checking it. */
export class DtoPipe implements PipeTransform {
  transform(value: unknown, { type, metatype }: ArgumentMetadata): unknown {
    if (!metatype || !fieldsByDto.has(metatype.prototype)) return value;
    return toDto(metatype, type === 'body' ? parseJsonBody(value as Buffer | undefined).value : value);
  }
}
