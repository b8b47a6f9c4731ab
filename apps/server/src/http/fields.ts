/** The kinds of field that requests carry. Each gives its check, its error and its OpenAPI schema together. */
import { applyDecorators, type Type } from '@nestjs/common';
import { ApiProperty, type ApiPropertyOptions } from '@nestjs/swagger';
import { fitsTitle, fromPicodollars, MAX_TITLE_CHARACTERS, toPicodollars } from '@turnlog/domain';
import {
  ArrayMaxSize,
  ArrayMinSize,
  IsArray,
  IsBoolean,
  IsIn,
  IsInt,
  IsObject,
  IsEmail,
  IsString,
  Length,
  Matches,
  Max,
  Min,
  ValidateBy,
  ValidateIf,
} from 'class-validator';
import { isValid as isUlid } from 'ulid';
import { Accepted, type Normalize, toDto } from './dto.js';

const MAX_MESSAGE_BYTES = 256 * 1024;
export const PRINTABLE_ID = /^[^\p{Cc}\p{Cs}]{1,200}$/u;
const MAX_WAIT_SECONDS = 300;

interface Options {
  readonly description?: string;
  /** May be left out. Null then counts as left out, unless `nullable` says that it is a value, or is refused. */
  readonly optional?: boolean;
  readonly nullable?: boolean;
}

function field(
  { description, optional, nullable }: Options,
  schema: ApiPropertyOptions,
  checks: PropertyDecorator[],
  normalize?: Normalize,
): PropertyDecorator {
  const documented = ApiProperty({
    nullable,
    ...schema,
    description,
    required: !optional,
  } as ApiPropertyOptions);
  const read: Normalize = (value, path) =>
    value === null && optional && nullable === undefined
      ? undefined
      : normalize
        ? normalize(value, path)
        : value;
  const ifSet = ValidateIf((_, value) => !(optional && value === undefined) && !(nullable && value === null));
  return applyDecorators(Accepted(read), documented, ifSet, ...checks);
}

const ifText =
  (change: (text: string) => unknown): Normalize =>
  (value) =>
    typeof value === 'string' ? change(value) : value;

const inAnyCase = (values: readonly string[]): Normalize =>
  ifText((text) => values.find((value) => value.toLowerCase() === text.toLowerCase()) ?? text);

const isText = IsString({ message: 'must be a string.' });
const NOT_BLANK = { type: String, minLength: 1, pattern: '\\S' };
const notBlank = Matches(/\S/, { message: 'must not be blank.' });

function rule(name: string, message: string, validate: (text: string) => boolean): PropertyDecorator {
  return ValidateBy(
    { name, validator: { validate: (value) => typeof value !== 'string' || validate(value) } },
    { message },
  );
}

function withinBytes(max: number): PropertyDecorator {
  return rule('maxBytes', `is over the limit of ${max} bytes.`, (text) => Buffer.byteLength(text) <= max);
}

function withinLength(max: number): PropertyDecorator {
  return Length(0, max, { message: `must be at most ${max} characters long.` });
}

export function Text(maxLength: number, options: Options = {}): PropertyDecorator {
  return field(options, { type: String, maxLength }, [isText, withinLength(maxLength)]);
}

export function Name(maxLength: number, options: Options = {}): PropertyDecorator {
  return field(options, { ...NOT_BLANK, maxLength }, [isText, withinLength(maxLength), notBlank]);
}

export function Patterned(pattern: RegExp, options: Options = {}): PropertyDecorator {
  const matches = Matches(pattern, { message: `must match ${pattern.source}.` });
  return field(options, { type: String, pattern: pattern.source }, [matches]);
}

/** ULIDs are the same in any letter case, and so is the name of the default project. */
export function canonicalId(id: string): string {
  if (isUlid(id)) return id.toUpperCase();
  return /^default$/i.test(id) ? 'default' : id;
}

export function Id(options: Options = {}): PropertyDecorator {
  const isId = Matches(PRINTABLE_ID, {
    message: 'must be an id: 1 to 200 printable characters.',
  });
  return field(options, { ...NOT_BLANK, maxLength: 200 }, [isId, notBlank], ifText(canonicalId));
}

export function SessionCursor(): PropertyDecorator {
  const options = { optional: true, description: 'Where the page before ended.' };
  const checks = [isText, rule('isUlid', 'must be one that an earlier page gave.', isUlid)];
  return field(options, { type: String }, checks, ifText(canonicalId));
}

export function Message(): PropertyDecorator {
  const options = { description: 'What the agent is asked. At most 256 KiB in UTF-8.' };
  return field(options, { ...NOT_BLANK, example: 'Hello' }, [
    isText,
    withinBytes(MAX_MESSAGE_BYTES),
    notBlank,
  ]);
}

/** Null clears a title, so here it is not the same as leaving the field out. */
export function Title({ optional }: Options = {}): PropertyDecorator {
  const description = `At most ${MAX_TITLE_CHARACTERS} characters as a person counts them. Null or blank is no title.`;
  const fits = rule('fitsTitle', `must be at most ${MAX_TITLE_CHARACTERS} characters long.`, fitsTitle);
  return field(
    { optional, description },
    { type: String, nullable: true },
    [isText, fits],
    (value) => value ?? '',
  );
}

export function OneOf(values: readonly string[], options: Options = {}): PropertyDecorator {
  const isOne = IsIn(values, { message: `must be one of ${values.join(', ')}.` });
  return field(options, { type: String, enum: [...values] }, [isOne], inAnyCase(values));
}

export function SomeOf(values: readonly string[]): PropertyDecorator {
  const message = `must be an array of one or more of ${values.join(', ')}.`;
  const checks = [IsArray({ message }), ArrayMinSize(1, { message }), IsIn(values, { each: true, message })];
  const normalize: Normalize = (value, path) =>
    Array.isArray(value) ? value.map((each) => inAnyCase(values)(each, path)) : value;
  return field({}, { enum: [...values], isArray: true, minItems: 1 }, checks, normalize);
}

export function Email(): PropertyDecorator {
  const isEmail = IsEmail({ require_tld: false }, { message: 'must be an email address.' });
  // The check throws on half a surrogate pair.
  return field(
    {},
    { type: String, format: 'email' },
    [isEmail],
    ifText((text) => (/\p{Cs}/u.test(text) ? '' : text.trim())),
  );
}

export function NewPassword(): PropertyDecorator {
  const fits = Length(8, 1024, { message: 'must be 8 to 1024 characters long.' });
  return field({}, { type: String, format: 'password', minLength: 8, maxLength: 1024 }, [isText, fits]);
}

/** A decimal string, since a JSON number may have lost digits on its way. */
export function Dollars(decimals: number, options: Options = {}): PropertyDecorator {
  const pattern = new RegExp(`^\\d{1,9}(\\.\\d{1,${decimals}})?$`);
  const isAmount = Matches(pattern, {
    message: `must be a string such as "2.5", under a billion and with at most ${decimals} decimals.`,
  });
  const shortest = ifText((text) => (pattern.test(text) ? fromPicodollars(toPicodollars(text)) : text));
  return field(options, { type: String, pattern: pattern.source, example: '2.5' }, [isAmount], shortest);
}

export function Nested(dtoClass: Type<object>, options: Options = {}): PropertyDecorator {
  return field(options, { type: dtoClass }, [], (value, path) => toDto(dtoClass, value, path));
}

export function AnyObject(options: Options = {}): PropertyDecorator {
  return field(options, { type: Object }, [IsObject({ message: 'must be a JSON object.' })]);
}

/** Text that is kept but never read, so its limit is on its size. */
export function Opaque(maxBytes: number, options: Options = {}): PropertyDecorator {
  return field(options, { type: String }, [isText, withinBytes(maxBytes)]);
}

/** Turns and requests are numbered, so their ids may be written as numbers too. */
export function Numbered(options: Options = {}): PropertyDecorator {
  const asText: Normalize = (value) => (Number.isInteger(value) ? String(value) : value);
  return field(
    options,
    { type: String, minLength: 1, maxLength: 200, example: '1' },
    [isText, Length(1, 200, { message: 'must be an id.' })],
    asText,
  );
}

export function Integer(min: number, max: number, options: Options = {}): PropertyDecorator {
  const message = `must be a whole number from ${min} to ${max}.`;
  const checks = [IsInt({ message }), Min(min, { message }), Max(max, { message })];
  return field(options, { type: 'integer', minimum: min, maximum: max }, checks);
}

export function YesOrNo(options: Options = {}): PropertyDecorator {
  return field(options, { type: Boolean }, [IsBoolean({ message: 'must be true or false.' })]);
}

/** An array of DTOs or of short strings. */
export function ListOf(
  item: Type<object> | typeof String,
  min: number,
  max: number,
  options: Options = {},
): PropertyDecorator {
  const message = `must be an array of ${min} to ${max} ${item === String ? 'strings of 1 to 200 printable characters' : 'objects'}.`;
  const checks = [IsArray({ message }), ArrayMinSize(min, { message }), ArrayMaxSize(max, { message })];
  const size = { minItems: min, maxItems: max };
  if (item === String) {
    const items = { type: 'string', pattern: PRINTABLE_ID.source };
    return field(options, { type: 'array', items, ...size }, [
      ...checks,
      Matches(PRINTABLE_ID, { each: true, message }),
    ]);
  }
  return field(options, { type: [item], ...size } as ApiPropertyOptions, checks, (value, path) =>
    Array.isArray(value) && value.length <= max
      ? value.map((each, index) => toDto(item, each, `${path}[${index}]`))
      : value,
  );
}

/** A whole number in a query, optional unless it says otherwise. One above `cap` is taken as `cap`. */
export function Count({
  min,
  cap,
  description,
  optional = true,
}: Options & { min: number; cap?: number }): PropertyDecorator {
  const message = `must be a whole number from ${min}${cap === undefined ? ` to ${Number.MAX_SAFE_INTEGER}` : ' up'}.`;
  const checks = [IsInt({ message }), Min(min, { message }), Max(Number.MAX_SAFE_INTEGER, { message })];
  const asNumber = ifText((text) => (/^\d+$/.test(text) ? Math.min(Number(text), cap ?? Infinity) : text));
  return field({ optional, description }, { type: 'integer', minimum: min }, checks, asNumber);
}

export function Wait(whileWhat: string): PropertyDecorator {
  return Count({
    min: 0,
    cap: MAX_WAIT_SECONDS,
    description: `Seconds to wait while ${whileWhat}, ${MAX_WAIT_SECONDS} at most.`,
  });
}

/** An optional `true` or `false` in a query. */
export function Flag(description: string): PropertyDecorator {
  const asBoolean = ifText((text) => (/^(?:true|false)$/i.test(text) ? text.toLowerCase() === 'true' : text));
  return field(
    { optional: true, description },
    { type: Boolean },
    [IsBoolean({ message: 'must be true or false.' })],
    asBoolean,
  );
}
