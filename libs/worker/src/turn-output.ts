import { hash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import type { NewRequest, Resolution } from '@turnlog/sdk';
import type { AgentTurn, Attachment } from './agent.js';
import { oversizeResult, previewOf } from './large-results.js';
import type { LeaseLine } from './lease-line.js';
import { Outbox } from './outbox.js';

type Writers = Pick<AgentTurn, 'emit' | 'attach' | 'reportUsage' | 'requestPermission' | 'ask'>;

/** What an agent writes in one turn. No call that it leaves unawaited can take the process down. */
export class TurnOutput {
  /** Why a write could not be stored. */
  failure: { readonly cause: unknown } | undefined;
  private isOpen = true;
  private readonly outbox: Outbox;

  readonly writers: Writers = {
    emit: (type, payload) => this.write(() => this.outbox.add({ type, payload: this.fitted(type, payload) })),
    attach: (content) => this.attach(Buffer.from(content)),
    reportUsage: (usage) =>
      this.write(() => {
        const copy = { ...usage };
        return this.outbox.inOrder(() => this.line.reportUsage(this.turnId, copy));
      }),
    requestPermission: ({ tool, input, toolUseId }) =>
      this.request({ kind: 'permission', tool, input, tool_use_id: toolUseId }),
    ask: ({ questions, toolUseId }) => this.request({ kind: 'question', questions, tool_use_id: toolUseId }),
  };

  constructor(
    private readonly line: LeaseLine,
    private readonly turnId: string,
    private readonly stop: AbortController,
  ) {
    this.outbox = new Outbox(
      (events) => line.appendEvents(turnId, events),
      (error) => this.fail(error),
    );
  }

  /** Drops all later writes, and resolves once the earlier ones are stored or have failed. */
  close(): Promise<void> {
    this.isOpen = false;
    return this.outbox.settled();
  }

  private fitted(type: string, payload: Record<string, unknown>): Record<string, unknown> {
    const whole = oversizeResult(type, payload);
    return whole
      ? { ...payload, text: previewOf(payload.text as string), blob: this.attach(whole) }
      : payload;
  }

  /** The upload takes its place among the writes, so no event is stored before the blob that it names. */
  private attach(content: Buffer): Attachment {
    const blob = { kind: 'events', sha256: hash('sha256', content) } as const;
    void this.write(() =>
      this.outbox.inOrder(() => this.line.putBlob(blob, content.length, () => [content])),
    );
    return { sha256: blob.sha256, bytes: content.length };
  }

  private async write(send: () => Promise<void>): Promise<void> {
    // An agent that writes on in a loop must still let the rest of the process run.
    if (!this.isOpen) return setImmediate();
    try {
      await send();
    } catch (error) {
      this.fail(error);
    }
  }

  private request(request: NewRequest): Promise<Resolution> {
    const resolution = this.resolve(request);
    resolution.catch((error: unknown) => this.stop.signal.aborted || this.fail(error));
    return resolution;
  }

  private async resolve(request: NewRequest): Promise<Resolution> {
    const { signal } = this.stop;
    if (!this.isOpen || signal.aborted) {
      await setImmediate();
      throw signal.reason ?? new Error(`Turn ${this.turnId} is over.`);
    }
    const copy = JSON.parse(JSON.stringify(request)) as NewRequest;
    const requestId = await this.outbox.inOrder(() => this.line.openRequest(this.turnId, copy));
    return this.line.resolutionOf(requestId, signal);
  }

  private fail(cause: unknown): void {
    this.failure ??= { cause };
    this.isOpen = false;
    this.stop.abort();
  }
}
