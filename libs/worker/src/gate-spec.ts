import type { Question } from '@turnlog/sdk';

const PREFIX = 'GATE-SPEC ';
const QUESTION_TOOL = 'AskUserQuestion';
const MAX_DELAY_MS = 2 ** 31 - 1;

type Fields = Record<string, unknown>;

export interface Step {
  readonly tool: string;
  readonly input: Fields;
  /** For the tool that asks questions. Any other asks for a permission. */
  readonly questions?: Question[];
}

/** What the fake agent does in one turn. */
export interface Script {
  readonly steps: Step[];
  readonly final: string;
  readonly finalDelayMs: number;
}

function refuse(field: string, cause: string): never {
  throw new Error(`GATE-SPEC ${field} ${cause}`);
}

const objectAt = (field: string, value: unknown): Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value)
    ? (value as Fields)
    : refuse(field, 'must be a JSON object.');
const arrayAt = (field: string, value: unknown): unknown[] =>
  Array.isArray(value) ? value : refuse(field, 'must be an array.');
const nameAt = (field: string, value: unknown): string =>
  typeof value === 'string' && value.trim() ? value : refuse(field, 'must be a string that is not blank.');

/** A message without the prefix is a script that says the message. */
export function scriptOf(message: string): Script {
  if (!message.startsWith(PREFIX)) return { steps: [], final: message, finalDelayMs: 0 };
  const { steps = [], final = '', finalDelayMs = 0, id: _, ...rest } = parse(message.slice(PREFIX.length));
  for (const field of Object.keys(rest)) refuse(field, 'is not one of id, steps, final and finalDelayMs.');
  if (typeof final !== 'string') refuse('final', 'must be a string.');
  if (!(typeof finalDelayMs === 'number' && finalDelayMs >= 0 && finalDelayMs <= MAX_DELAY_MS))
    refuse('finalDelayMs', `must be a number from 0 to ${MAX_DELAY_MS}.`);
  return { steps: arrayAt('steps', steps).map(stepOf), final, finalDelayMs };
}

function parse(json: string): Fields {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    refuse('script', `is not JSON: ${(error as Error).message}`);
  }
  return objectAt('script', value);
}

function stepOf(value: unknown, index: number): Step {
  const at = `steps[${index}]`;
  const fields = objectAt(at, value);
  const step = {
    tool: nameAt(`${at}.tool`, fields.tool),
    input: objectAt(`${at}.input`, fields.input ?? {}),
  };
  if (step.tool !== QUESTION_TOOL) return step;

  const questions = arrayAt(`${at}.input.questions`, step.input.questions);
  if (questions.length === 0) refuse(`${at}.input.questions`, 'must hold a question.');
  return {
    ...step,
    questions: questions.map((each, n) => questionOf(each, `${at}.input.questions[${n}]`, n)),
  };
}

/** Takes this API's shape, and the one that the tool usually has, which carries no ids. */
function questionOf(value: unknown, at: string, index: number): Question {
  const fields = objectAt(at, value);
  const isMultiSelect = fields.multi_select ?? fields.multiSelect ?? false;
  if (typeof isMultiSelect !== 'boolean')
    refuse(`${at}.multi_select (or multiSelect)`, 'must be true or false.');
  return {
    question_id: nameAt(`${at}.question_id`, fields.question_id ?? `q${index + 1}`),
    prompt: nameAt(`${at}.prompt (or question)`, fields.prompt ?? fields.question),
    options: arrayAt(`${at}.options`, fields.options ?? []).map((each, n) => {
      const { option_id: id = `o${n + 1}`, label } = objectAt(`${at}.options[${n}]`, each);
      return {
        option_id: nameAt(`${at}.options[${n}].option_id`, id),
        label: nameAt(`${at}.options[${n}].label`, label),
      };
    }),
    multi_select: isMultiSelect,
  };
}
