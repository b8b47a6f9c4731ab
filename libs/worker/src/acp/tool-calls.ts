import { hash } from 'node:crypto';
import type { ToolCallContent, ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import type { AgentTurn, PermissionAsked } from '../agent.js';
import { fitted, textOf } from './payloads.js';

/** The server's limits for an id and a tool's name are no lower. */
const MAX_NAME_LENGTH = 200;
const MAX_TITLE_LENGTH = 1000;

interface Call {
  /** All that the agent has said of it. Dropped once it has a result. */
  fields: ToolCallUpdate;
  stage: 'announced' | 'recorded' | 'answered';
}

/** Makes one `tool_use` and one `tool_result` of the many updates that an agent sends about a call. */
export class ToolCalls {
  private readonly calls = new Map<string, Call>();

  constructor(
    private readonly turn: AgentTurn,
    private readonly emit: (type: string, payload: Record<string, unknown>) => void,
  ) {}

  update(update: ToolCallUpdate): void {
    const call = this.merge(update);
    if (call.stage === 'answered') return;
    const { toolCallId, status } = call.fields;
    const hasEnded = status === 'completed' || status === 'failed';
    // A call is often announced while the model is still writing its input.
    if (hasEnded || Object.keys(inputOf(call.fields)).length > 0) this.record(call);
    if (!hasEnded) return;
    const text = this.resultOf(call.fields);
    this.emit('tool_result', { tool_use_id: idOf(call.fields), is_error: status === 'failed', text });
    this.calls.set(toolCallId, { fields: { toolCallId }, stage: 'answered' });
  }

  /** Records the call, and gives what a person must see to allow it. */
  toPermit(update: ToolCallUpdate): PermissionAsked {
    const call = this.merge(update);
    this.record(call);
    const { fields } = call;
    const input = inputOf(fields);
    const shown = Object.keys(input).length > 0 ? input : { title: fields.title, content: fields.content };
    return { tool: nameOf(fields), input: fitted(this.turn, shown), toolUseId: idOf(fields) };
  }

  /** Records the calls whose input never came. The server closes all that have no result. */
  finish(): void {
    for (const call of this.calls.values()) this.record(call);
  }

  private merge(update: ToolCallUpdate): Call {
    const call = this.calls.get(update.toolCallId) ?? { fields: update, stage: 'announced' };
    const given = Object.entries(update).filter(([, value]) => value != null);
    call.fields = { ...call.fields, ...Object.fromEntries(given) };
    this.calls.set(update.toolCallId, call);
    return call;
  }

  private record(call: Call): void {
    if (call.stage !== 'announced') return;
    call.stage = 'recorded';
    const { fields } = call;
    this.emit('tool_use', {
      id: idOf(fields),
      name: nameOf(fields),
      title: fields.title?.slice(0, MAX_TITLE_LENGTH),
      input: fitted(this.turn, inputOf(fields)),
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
