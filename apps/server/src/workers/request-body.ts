import { invalidField, type NewRequest } from '@turnlog/domain';
import { checkPayload } from '../events/append-body.js';
import { scanEvents } from '../events/payload-scanner.js';
import { required, requireUnset, toDto } from '../http/dto.js';
import { parseJsonBody } from '../http/json-body.js';
import { NewRequestDto } from './workers.requests.js';

function requireDistinct(ids: readonly string[], field: string): void {
  if (new Set(ids).size < ids.length) throw invalidField(field, 'must have different ids.');
}

/** A permission's `input` is kept as text, like a payload. */
export function readRequestBody(body: Buffer | undefined): NewRequest {
  const { text, value } = parseJsonBody(body);
  const { kind, tool, input, questions, tool_use_id: toolUseId } = toDto(NewRequestDto, value);
  const when = `kind is ${kind}`;

  if (kind === 'question') {
    requireUnset({ tool, input }, when);
    const asked = required(questions, 'questions', when);
    requireDistinct(
      asked.map(({ question_id }) => question_id),
      'questions',
    );
    asked.forEach(({ options }, index) =>
      requireDistinct(
        options.map(({ option_id }) => option_id),
        `questions[${index}].options`,
      ),
    );
    return { kind, toolUseId, questions: asked };
  }

  requireUnset({ questions }, when);
  required(input, 'input', when);
  const [scanned] = scanEvents(text, 'input');
  checkPayload(scanned!, 'input');
  return { kind, toolUseId, tool: required(tool, 'tool', when), inputJson: scanned!.payloadJson };
}
