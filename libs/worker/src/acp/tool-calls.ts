import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { ToolCallContent, ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import type { AgentTurn, PermissionAsked } from '../agent.js';
import { fitted, textOf } from './payloads.js';

/** The server's limits for an id and a tool's name are no lower. */
const MAX_NAME_LENGTH = 200;
const MAX_TITLE_LENGTH = 1000;
/** Leaves room for the preview of the result's text. */
const MAX_FINAL_INPUT_BYTES = 400 * 1024;

interface Call {
  /** As the log has it. */
  readonly id: string;
  /** All that the agent has said of it. Dropped once it has a result. */
  fields: ToolCallUpdate;
  stage: 'announced' | 'recorded' | 'answered';
  recordedInput?: object;
}

/** Makes one `tool_use` and one `tool_result` of the many updates that an agent sends about a call. */
export class ToolCalls {
  /** The latest call with each of the agent's ids. */
  private readonly calls = new Map<string, Call>();
  private readonly usedIds = new Set<string>();

  constructor(
    private readonly turn: AgentTurn,
    private readonly emit: (type: string, payload: Record<string, unknown>) => void,
  ) {}

  update(update: ToolCallUpdate & { sessionUpdate: string }): void {
    const isAnswered = this.calls.get(update.toolCallId)?.stage === 'answered';
    if (isAnswered && update.sessionUpdate === 'tool_call_update') return;
    const call = this.merge(update);
    const { toolCallId, status } = call.fields;
    const hasEnded = status === 'completed' || status === 'failed';
    // A call is often announced while the model is still writing its input.
    if (hasEnded || Object.keys(inputOf(call.fields)).length > 0) this.record(call);
    if (!hasEnded) return;
    const text = this.resultOf(call.fields);
    const input = inputOf(call.fields);
    const hasChanged = !isDeepStrictEqual(input, call.recordedInput);
    this.emit('tool_result', {
      tool_use_id: call.id,
      is_error: status === 'failed',
      text,
      input: hasChanged ? fitted(this.turn, input, MAX_FINAL_INPUT_BYTES) : undefined,
    });
    this.calls.set(toolCallId, { id: call.id, fields: { toolCallId }, stage: 'answered' });
  }

  /** Records the call, and gives what a person must see to allow it. */
  toPermit(update: ToolCallUpdate): PermissionAsked {
    const call = this.merge(update);
    this.record(call);
    const { fields } = call;
    const input = inputOf(fields);
    const shown = Object.keys(input).length > 0 ? input : { title: fields.title, content: fields.content };
    return { tool: nameOf(fields), input: fitted(this.turn, shown), toolUseId: call.id };
  }

  /** Records the calls whose input never came. The server closes all that have no result. */
  finish(): void {
    for (const call of this.calls.values()) this.record(call);
  }

  private merge(update: ToolCallUpdate): Call {
    const latest = this.calls.get(update.toolCallId);
    const call = latest && latest.stage !== 'answered' ? latest : this.begin(update);
    const given = Object.entries(update).filter(([, value]) => value != null);
    call.fields = { ...call.fields, ...Object.fromEntries(given) };
    this.calls.set(update.toolCallId, call);
    return call;
  }

  /** Some models give every call the same id. */
  private begin(fields: ToolCallUpdate): Call {
    let id = idOf(fields);
    for (let count = 2; this.usedIds.has(id); count++) id = `${idOf(fields)}#${count}`;
    this.usedIds.add(id);
    return { id, fields, stage: 'announced' };
  }

  private record(call: Call): void {
    if (call.stage !== 'announced') return;
    call.stage = 'recorded';
    const { fields } = call;
    call.recordedInput = inputOf(fields);
    this.emit('tool_use', {
      id: call.id,
      name: nameOf(fields),
      title: fields.title?.slice(0, MAX_TITLE_LENGTH),
      input: fitted(this.turn, call.recordedInput),
    });
  }

  private resultOf({ content, rawOutput }: ToolCallUpdate): string {
    const text = (content ?? []).flatMap((part) => this.textsOf(part)).join('\n');
    if (text || rawOutput === undefined) return text;
    return typeof rawOutput === 'string' ? rawOutput : JSON.stringify(rawOutput);
  }

  private textsOf(part: ToolCallContent): string[] {
    if (part.type === 'content') return [textOf(this.turn, part.content)];
    return part.type === 'diff' ? [`${part.path}:\n${part.newText}`] : [];
  }
}

function idOf({ toolCallId: id }: ToolCallUpdate): string {
  return id.trim() && id.length <= MAX_NAME_LENGTH ? id : hash('sha256', id);
}

/** Never the title, which the model can word: profiles allow tools by this name. */
function nameOf({ name, kind }: ToolCallUpdate): string {
  return name?.trim().slice(0, MAX_NAME_LENGTH) || kind || 'other';
}

function inputOf({ rawInput }: ToolCallUpdate): object {
  if (rawInput == null) return {};
  return typeof rawInput === 'object' && !Array.isArray(rawInput) ? rawInput : { value: rawInput };
}
