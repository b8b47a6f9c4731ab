import { readProtocol } from './settings.js';

export interface Tracing {
  /** Sends the spans that are left, or gives them up after a moment. It never fails. */
  stop(): Promise<void>;
}

let isOn = false;

/** For a path too busy even for spans that do nothing. */
export const isTracing = (): boolean => isOn;

/** Traces this whole process if the `OTEL_` variables ask for it. Otherwise the SDK is not even loaded. */
export async function startTracing(
  defaultServiceName: string,
  onLostSpans: (cause: unknown) => void,
): Promise<Tracing | null> {
  const protocol = readProtocol(process.env);
  if (!protocol) return null;
  const { startSdk } = await import('./sdk.js');
  isOn = true;
  return { stop: startSdk(protocol, defaultServiceName, onLostSpans) };
}
