import { SpanStatusCode, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { inTurnSpan } from './turn-span.js';

const [TRACE_ID, ROOT_ID] = ['a'.repeat(32), 'b'.repeat(16)];
const holder: any = {
  lease: { session_id: 'S', trace_parent: `00-${TRACE_ID}-${ROOT_ID}-01` },
  workerId: 'W',
};

const exporter = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
beforeEach(() => exporter.reset());

it("makes an agent's spans children of the turn, in a program with an SDK of its own", async () => {
  await inTurnSpan(holder, '1', async () => {
    await Promise.resolve();
    trace.getTracer('agent').startSpan('model call').end();
    return { status: 'completed' };
  });
  const [call, turn] = exporter.getFinishedSpans();
  expect(call.parentSpanContext).toMatchObject({ traceId: TRACE_ID, spanId: turn.spanContext().spanId });
  expect(turn.parentSpanContext).toMatchObject({ spanId: ROOT_ID });
});

it('marks a turn whose ending was not stored, without the reason', async () => {
  await expect(inTurnSpan(holder, '1', () => Promise.reject(new Error('private')))).rejects.toThrow(
    'private',
  );
  const [{ status, attributes, events }] = exporter.getFinishedSpans();
  expect([status, attributes['turnlog.turn.status'], events]).toEqual([
    { code: SpanStatusCode.ERROR },
    'outcome_unknown',
    [],
  ]);
});
