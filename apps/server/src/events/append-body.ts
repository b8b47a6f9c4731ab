import { type Content, invalidField, isEngineEventType, Refusal } from '@turnlog/domain';
import { isObject } from 'class-validator';
import { LRUCache } from 'lru-cache';
import { toDto } from '../http/dto.js';
import { parseJsonBody } from '../http/json-body.js';
import { MAX_BATCH_EVENTS, NewEventDto } from './events.requests.js';
import { type ScannedEvent, scanEvents } from './payload-scanner.js';

const MAX_PAYLOAD_BYTES = 512 * 1024;
const MAX_PAYLOAD_DEPTH = 128;
const MAX_REMEMBERED_ENVELOPE_LENGTH = 500;

type Envelope = Omit<Content, 'payloadJson'>;

/** Events mostly repeat a few types and actors, so class-validator sees each envelope once. */
const validEnvelopes = new LRUCache<string, Envelope>({ max: 2000 });

export interface AppendBody {
  readonly events: Content[];
  readonly isBatch: boolean;
}

/** Checks one event or an array of them, in one pass that never copies a payload's value. */
export function readAppendBody(body: Buffer | undefined): AppendBody {
  const { text, value } = parseJsonBody(body);
  const isBatch = Array.isArray(value);
  const inputs: unknown[] = isBatch ? value : [value];
  const pathOf = (index: number): string => (isBatch ? `[${index}]` : '');

  if (inputs.length === 0) throw invalidField('The body', 'must hold at least one event.');
  if (inputs.length > MAX_BATCH_EVENTS) {
    throw new Refusal(
      'PAYLOAD_TOO_LARGE',
      `The batch has ${inputs.length} events, and the limit is ${MAX_BATCH_EVENTS}.`,
    );
  }
  const notAnObject = inputs.findIndex((input) => !isObject(input));
  if (notAnObject !== -1) throw invalidField(pathOf(notAnObject) || 'The body', 'must be a JSON object.');

  const events = scanEvents(text).map((scanned, index) => {
    const { type, actor } =
      validEnvelopes.get(scanned.envelope) ?? checkEnvelope(scanned, inputs[index], pathOf(index));
    checkPayload(scanned, isBatch ? `[${index}].payload` : 'payload');
    return { type, actor, payloadJson: scanned.payloadJson };
  });
  return { events, isBatch };
}

function checkEnvelope({ envelope }: ScannedEvent, input: unknown, path: string): Envelope {
  const { type, actor } = toDto(NewEventDto, input, path);
  if (isEngineEventType(type)) {
    const field = path ? `${path}.type` : 'type';
    throw new Refusal('RESERVED_EVENT_TYPE', `${field} is ${type}, whose prefix only the engine writes.`, {
      field,
    });
  }
  const valid = { type, actor: actor && { kind: actor.kind, id: actor.id } };
  // The key is cloned because a slice of the body would keep all of the body in memory.
  if (envelope.length <= MAX_REMEMBERED_ENVELOPE_LENGTH) validEnvelopes.set(structuredClone(envelope), valid);
  return valid;
}

export function checkPayload({ payloadJson, payloadDepth }: ScannedEvent, field: string): void {
  if (payloadDepth > MAX_PAYLOAD_DEPTH) {
    throw invalidField(field, `is ${payloadDepth} levels deep, and the limit is ${MAX_PAYLOAD_DEPTH}.`);
  }
  if (Buffer.byteLength(payloadJson) > MAX_PAYLOAD_BYTES) {
    throw new Refusal('PAYLOAD_TOO_LARGE', `${field} is over the limit of ${MAX_PAYLOAD_BYTES} bytes.`, {
      field,
    });
  }
}
