import type * as acp from '@agentclientprotocol/sdk/unstable';
import type { AgentTurn } from '../agent.js';
import type { Listener } from './link.js';
import { fitted, jsonBytes, MAX_VALUE_BYTES, setAside, textOf } from './payloads.js';
import { ToolCalls } from './tool-calls.js';
import { type CostMeter, tokensOf } from './usage.js';

/** A message or a thought that is still arriving. */
interface Passage {
  readonly type: 'assistant' | 'thought';
  readonly messageId: string | null | undefined;
  text: string;
  bytes: number;
}

/** Writes what an agent says and does in one turn as that turn's events. */
export class TurnRecorder implements Listener {
  room: Promise<void> | undefined;
  private passage: Passage | undefined;
  private hasCost = false;
  private readonly toolCalls: ToolCalls;

  constructor(
    private readonly turn: AgentTurn,
    private readonly meter: CostMeter,
    private readonly model: string,
  ) {
    this.toolCalls = new ToolCalls(turn, (type, payload) => this.record(type, payload));
  }

  update(update: acp.SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        return this.addChunk('assistant', update);
      case 'agent_thought_chunk':
        return this.addChunk('thought', update);
      case 'tool_call':
      case 'tool_call_update':
        return this.toolCalls.update(update);
      case 'plan':
        return this.record('plan', fitted(this.turn, { entries: update.entries }));
      case 'usage_update':
        return this.countCost(update.cost);
    }
  }

  async permit({ toolCall, options }: acp.RequestPermissionRequest): Promise<acp.RequestPermissionOutcome> {
    // It rejects when the turn is stopped.
    const resolution = await this.turn.requestPermission(this.toolCalls.toPermit(toolCall)).catch(() => null);
    // An "always" option would answer later requests too, and keep them out of the log.
    const wanted = resolution?.action === 'allow' ? 'allow_once' : 'reject_once';
    const option = resolution && options.find(({ kind }) => kind === wanted);
    return option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' };
  }

  countTokens(usage: acp.Usage): void {
    // Without the zero, the server would price tokens that are already paid for.
    const cost_usd = this.hasCost ? '0' : undefined;
    void this.turn.reportUsage({ model: this.model, ...tokensOf(usage), cost_usd });
  }

  finish(): void {
    this.closePassage();
    this.toolCalls.finish();
  }

  private countCost(cost: acp.Cost | null | undefined): void {
    const cost_usd = this.meter.read(cost);
    if (cost_usd === undefined || (cost_usd === '0' && this.hasCost)) return;
    this.hasCost = true;
    void this.turn.reportUsage({ model: this.model, input_tokens: 0, output_tokens: 0, cost_usd });
  }

  private addChunk(type: Passage['type'], { content, messageId }: acp.ContentChunk): void {
    const text = textOf(this.turn, content);
    if (!text) return;
    const bytes = jsonBytes(text);
    if (bytes > MAX_VALUE_BYTES) return this.record(type, setAside(this.turn, text));

    const open = this.passage;
    const goesOn = open?.type === type && open.messageId === messageId;
    if (!goesOn || open.bytes + bytes > MAX_VALUE_BYTES) this.closePassage();
    const passage = (this.passage ??= { type, messageId, text: '', bytes: 0 });
    passage.text += text;
    passage.bytes += bytes;
    if (type === 'assistant') this.emit('assistant_delta', { text });
  }

  private closePassage(): void {
    if (this.passage) this.emit(this.passage.type, { text: this.passage.text });
    this.passage = undefined;
  }

  private record(type: string, payload: Record<string, unknown>): void {
    this.closePassage();
    this.emit(type, payload);
  }

  private emit(type: string, payload: Record<string, unknown>): void {
    const [earlier, latest] = [this.room, this.turn.emit(type, payload)];
    this.room = latest.then(() => earlier);
  }
}
