import type { Turnlog } from './client.js';
import { TurnlogError } from './error.js';
import type { Answer, PendingRequest, PermissionAnswer, QuestionAnswers } from './wire.js';

/** An answer less the request's id and kind. */
export type Reply = Pick<PermissionAnswer, 'action' | 'reason'> | Pick<QuestionAnswers, 'answers'>;

export interface RequestContext {
  /** Aborted once a reply is of no use: the request was resolved, or the wait is over. */
  signal: AbortSignal;
  /** The request unparsed, with every digit of a tool's input. */
  line: string;
}

/** Gives the reply to send, or nothing to leave the request to someone else. */
export type RequestHandler = (
  request: PendingRequest,
  context: RequestContext,
) => Reply | void | Promise<Reply | void>;

/** Runs a handler once for each request. Nothing waits for it, since it may be waiting for a person. */
export class RequestHandling {
  private readonly started = new Map<string, AbortController>();

  constructor(
    private readonly client: Turnlog,
    private readonly sessionId: string,
    private readonly handler: RequestHandler,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  start(request: PendingRequest, line: string): void {
    if (this.started.has(request.request_id)) return;
    const controller = new AbortController();
    const { signal } = controller;
    this.started.set(request.request_id, controller);
    this.handle(request, { signal, line }).catch((error: unknown) => {
      if (!signal.aborted) this.onFailure(error);
    });
  }

  stop(requestId: string): void {
    this.started.get(requestId)?.abort();
    this.started.delete(requestId);
  }

  stopAll(): void {
    for (const requestId of this.started.keys()) this.stop(requestId);
  }

  private async handle(request: PendingRequest, context: RequestContext): Promise<void> {
    const reply = await this.handler(request, context);
    if (!reply) return;
    const answer = { ...reply, request_id: request.request_id, kind: request.kind } as Answer;
    try {
      await this.client.sessions.requests.answer(this.sessionId, answer, { signal: context.signal });
    } catch (error) {
      // Someone answered first, or the turn is ending. The events tell which.
      if (!(error instanceof TurnlogError && error.status === 409)) throw error;
    }
  }
}
