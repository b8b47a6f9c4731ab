import type * as acp from '@agentclientprotocol/sdk/unstable';
import type { AgentTurn } from '../agent.js';
import type { Listener } from './link.js';
import { fitted, jsonBytes, MAX_VALUE_BYTES, setAside, textOf } from './payloads.js';
import { ToolCalls } from './tool-calls.js';
import type { TurnUsage } from './turn-usage.js';

const NO_ALLOW_ONCE =
  'The call was allowed, but the agent offered no way to allow it only once, so it was told "cancelled".';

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
  private readonly toolCalls: ToolCalls;

  constructor(
    private readonly turn: AgentTurn,
    private readonly usage: TurnUsage,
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
        return this.usage.update(update);
    }
  }

  async permit({ toolCall, options }: acp.RequestPermissionRequest): Promise<acp.RequestPermissionOutcome> {
    const asked = this.toolCalls.toPermit(toolCall);
    // It rejects when the turn is stopped.
    const resolution = await this.turn.requestPermission(asked).catch(() => null);
    // An "always" option would answer later requests too, and keep them out of the log.
    const wanted = resolution?.action === 'allow' ? 'allow_once' : 'reject_once';
    const option = resolution && options.find(({ kind }) => kind === wanted);
    if (option) return { outcome: 'selected', optionId: option.optionId };
    if (wanted === 'allow_once')
      this.record('permission_cancelled', { tool_use_id: asked.toolUseId, text: NO_ALLOW_ONCE });
    return { outcome: 'cancelled' };
  }

  finish(): void {
    this.closePassage();
    this.toolCalls.finish();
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
