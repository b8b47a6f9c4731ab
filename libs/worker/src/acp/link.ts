import { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
// Only this entry point keeps the token counts in a prompt's answer.
import * as acp from '@agentclientprotocol/sdk/unstable';
import { MAX_BLOB_BYTES } from '@turnlog/sdk';
import { reasonOf } from '../failures.js';
import { AgentProcess, type Launch, type Place } from './agent-process.js';

/** Whoever hears the agent at the moment. */
export interface Listener {
  update(update: acp.SessionUpdate): void;
  permit?(request: acp.RequestPermissionRequest): Promise<acp.RequestPermissionOutcome>;
  /** Resolves when it can take more. */
  readonly room?: Promise<void>;
}

const AUTH_REQUIRED = acp.RequestError.authRequired().code;
/** Agents often send a result twice in one message, as content and as raw output. */
const MAX_MESSAGE_BYTES = 2 * MAX_BLOB_BYTES;
const EXIT_MS = 1000;

/** A running agent and the protocol connection to it. */
export class Link {
  listener: Listener | undefined;
  /** Updates of any other session, such as a subagent's, are dropped. */
  sessionId: string | undefined;
  readonly agent: acp.ClientContext;
  private readonly process: AgentProcess;
  private readonly connection: acp.ClientConnection;

  constructor(launch: Launch, place: Place) {
    this.process = new AgentProcess(launch, place);
    const stream = acp.ndJsonStream(
      Writable.toWeb(this.process.child.stdin),
      Readable.toWeb(Readable.from(this.paced(), { highWaterMark: 1 })) as ReadableStream<Uint8Array>,
      { maxMessageBytes: MAX_MESSAGE_BYTES },
    );
    this.connection = acp
      .client({ name: 'turnlog' })
      .onNotification('session/update', ({ params }) => {
        if (params.sessionId === this.sessionId) this.listener?.update(params.update);
      })
      .onRequest('session/request_permission', async ({ params }) => ({
        outcome: (await this.listener?.permit?.(params)) ?? { outcome: 'cancelled' },
      }))
      .connect(stream);
    this.agent = this.connection.agent;
  }

  get isUp(): boolean {
    return this.process.isRunning && !this.connection.signal.aborted;
  }

  async stop(): Promise<void> {
    this.process.kill();
    await this.process.ended;
  }

  /** Why a call failed, fit for the log. */
  async explain(error: unknown, when: string): Promise<string> {
    if (error instanceof acp.RequestError) return this.process.explain(refusalOf(error, when));
    // The pipes close a moment before the exit is known.
    const ending = await Promise.race([this.process.ended, sleep(EXIT_MS, undefined, { ref: false })]);
    await this.stop();
    return this.process.explain(
      ending ? `The agent ${ending} ${when}.` : reasonOf(error, `The agent broke off ${when}: `),
    );
  }

  /** An agent that writes faster than the server stores is slowed by its own pipe. */
  private async *paced(): AsyncGenerator<Uint8Array> {
    for await (const chunk of this.process.child.stdout) {
      await this.listener?.room;
      yield chunk;
    }
  }
}

function refusalOf({ code, message, data }: acp.RequestError, when: string): string {
  const said = data == null ? message : `${message} ${JSON.stringify(data)}`;
  return code === AUTH_REQUIRED
    ? `The agent needs authentication. Set its API key in the worker's environment, or pass it with --env. It said: ${said}`
    : `The agent reported an error ${when}: ${said}`;
}
