import { context, propagation, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import type { Lease, TurnEnding } from '@turnlog/sdk';

export interface Holder {
  readonly lease: Lease;
  readonly workerId: string;
}

/** Runs a turn as a span in its session's trace. It does nothing unless the process has registered an SDK. */
export async function inTurnSpan(
  { lease, workerId }: Holder,
  turnId: string,
  run: () => Promise<TurnEnding>,
): Promise<void> {
  const session = propagation.extract(ROOT_CONTEXT, { traceparent: lease.trace_parent });
  const attributes = {
    'turnlog.session.id': lease.session_id,
    'turnlog.turn.id': turnId,
    'turnlog.profile.id': lease.profile_id,
    'turnlog.worker.id': workerId,
    'turnlog.lease.epoch': lease.epoch,
  };
  const span = trace.getTracer('turnlog').startSpan('turn', { kind: SpanKind.CONSUMER, attributes }, session);
  let status: TurnEnding['status'] | 'outcome_unknown' = 'outcome_unknown';
  try {
    // The agent's own spans become children of the turn.
    ({ status } = await context.with(trace.setSpan(session, span), run));
  } finally {
    span.setAttribute('turnlog.turn.status', status);
    if (status === 'failed' || status === 'outcome_unknown') span.setStatus({ code: SpanStatusCode.ERROR });
    span.end();
  }
}
