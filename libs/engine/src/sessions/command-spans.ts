import { Injectable } from '@nestjs/common';
import {
  type Context,
  propagation,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import { type Create, SYSTEM } from '@turnlog/domain';
import type { StoredEvent } from '@turnlog/log';
import { asRefusal } from '../failures.js';
import type { SessionRequest } from './command-group.js';
import { SessionCache } from './session-cache.js';

type Recorded = { readonly events: readonly StoredEvent[] };
type Run<Result> = (request: SessionRequest) => Promise<Result>;

const MAX_EVENT_TYPES = 16;

const tracer = trace.getTracer('turnlog');

const contextOf = (traceparent: string | null | undefined): Context =>
  propagation.extract(ROOT_CONTEXT, { traceparent });

function headerOf(span: Span): string {
  const headers = { traceparent: '' };
  propagation.inject(trace.setSpan(ROOT_CONTEXT, span), headers);
  return headers.traceparent;
}

/** Puts each command into the trace of its session. A span holds ids and types, and nothing that a user wrote. */
@Injectable()
export class CommandSpans {
  constructor(private readonly cache: SessionCache) {}

  /** As far as this node knows without a read. */
  traceParentOf(sessionId: string): string | null | undefined {
    return this.cache.peek(sessionId)?.session?.traceParent;
  }

  around<Result extends Recorded>(request: SessionRequest, run: Run<Result>): Promise<Result> {
    const { command } = request;
    return command.type === 'create' ? this.asRoot(request, command, run) : this.asCommand(request, run);
  }

  /** A session may last for months and outlive any process, so its root span covers only its creation. */
  private async asRoot<Result extends Recorded>(
    request: SessionRequest,
    command: Create,
    run: Run<Result>,
  ): Promise<Result> {
    const { sessionId } = request.ref;
    const attributes = {
      'turnlog.session.id': sessionId,
      'turnlog.project.id': command.projectId,
      'turnlog.session.kind': command.kind,
    };
    const root = tracer.startSpan(
      'session',
      { kind: SpanKind.SERVER, attributes },
      contextOf(command.traceParent),
    );
    const traceParent = headerOf(root);
    const creation = { ...request, command: { ...command, traceParent } };
    try {
      return await this.asCommand(creation, run, traceParent);
    } catch (error) {
      noteFailure(root, error);
      throw error;
    } finally {
      // A repeated creation finds the first one's root. A span that is never ended is never sent.
      if ((this.traceParentOf(sessionId) ?? traceParent) === traceParent) root.end();
    }
  }

  /** The span is made afterwards, since only by then is the session sure to have been loaded. */
  private async asCommand<Result extends Recorded>(
    request: SessionRequest,
    run: Run<Result>,
    newRoot?: string,
  ): Promise<Result> {
    const { sessionId } = request.ref;
    const startTime = performance.now();
    const known = this.traceParentOf(sessionId);
    const begin = (): Span =>
      startSpan(request, known ?? this.traceParentOf(sessionId) ?? newRoot, startTime);
    try {
      const result = await run(request);
      // The engine's own ticks and claims often find nothing to do.
      if (result.events.length > 0 || request.caller.by !== SYSTEM.by) noteEvents(begin(), result).end();
      return result;
    } catch (error) {
      // Who may not see a session adds nothing to its trace.
      if (asRefusal(error)?.code !== 'NOT_FOUND') noteFailure(begin(), error).end();
      throw error;
    }
  }
}

/** A caller within the session's trace is the parent. Any other is linked, and the session's root is the parent. */
function startSpan(request: SessionRequest, root: string | undefined, startTime: number): Span {
  const { ref, command, caller } = request;
  const [session, calling] = [contextOf(root), contextOf(request.traceParent)];
  const [sessionSpan, callingSpan] = [trace.getSpanContext(session), trace.getSpanContext(calling)];
  const isUnderRoot = sessionSpan !== undefined && sessionSpan.traceId !== callingSpan?.traceId;
  return tracer.startSpan(
    `command ${command.type === 'control' ? command.control : command.type}`,
    {
      startTime,
      attributes: { 'turnlog.session.id': ref.sessionId, 'turnlog.by': caller.by },
      links: isUnderRoot && callingSpan ? [{ context: callingSpan }] : [],
    },
    isUnderRoot ? session : calling,
  );
}

function noteEvents(span: Span, { events }: Recorded): Span {
  if (events.length === 0 || !span.isRecording()) return span;
  return span.setAttributes({
    'turnlog.turn.id': events.find(({ turnId }) => turnId !== null)?.turnId ?? undefined,
    'turnlog.first_seq': events[0]!.seq,
    'turnlog.last_seq': events.at(-1)!.seq,
    'turnlog.event_types': [...new Set(events.map(({ type }) => type))].slice(0, MAX_EVENT_TYPES),
  });
}

/** A refusal of the caller's request is no fault of the server's. */
function noteFailure(span: Span, error: unknown): Span {
  const { code, status } = asRefusal(error) ?? { code: 'INTERNAL_ERROR', status: 500 };
  if (status >= 500) span.setStatus({ code: SpanStatusCode.ERROR });
  return span.setAttribute('error.type', code);
}
