import { setTimeout as sleep } from 'node:timers/promises';
import { setGlobalErrorHandler } from '@opentelemetry/core';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from '@opentelemetry/resources';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { Subject, throttleTime } from 'rxjs';
import type { Protocol } from './settings.js';

const EXPORTERS = { 'http/protobuf': ProtobufExporter, 'http/json': JsonExporter };
const FLUSH_MS = 2000;
const TELL_AGAIN_MS = 60_000;

/** Gives the function that stops it. */
export function startSdk(
  protocol: Protocol,
  defaultServiceName: string,
  onLostSpans: (cause: unknown) => void,
): () => Promise<void> {
  const provider = new NodeTracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ 'service.name': defaultServiceName }))
      .merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [new BatchSpanProcessor(new EXPORTERS[protocol]())],
  });
  // Every span is given its parent. Following async calls instead would slow each promise in the process.
  provider.register({ contextManager: null });

  const losses = new Subject<unknown>();
  losses.pipe(throttleTime(TELL_AGAIN_MS)).subscribe(onLostSpans);
  setGlobalErrorHandler((cause) => losses.next(cause));

  return async () => {
    const late = sleep(FLUSH_MS, undefined, { ref: false }).then(() => {
      throw new Error(`The collector did not take them within ${FLUSH_MS} ms.`);
    });
    await Promise.race([provider.shutdown(), late]).catch(onLostSpans);
  };
}
