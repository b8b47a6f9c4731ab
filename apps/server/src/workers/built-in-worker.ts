import { Logger } from '@nestjs/common';
import { FAKE_PROFILE_ID, SYSTEM } from '@turnlog/domain';
import { asRefusal } from '@turnlog/engine';
import type { WorkerProtocol } from '@turnlog/sdk';
import { fakeAgent, Worker } from '@turnlog/worker';
import { inProcessProtocol } from './in-process-protocol.js';
import type { WorkerGateway } from './worker-gateway.js';

const MAX_SESSIONS = 256;

/** Gives errors the code and the `retryable` that they would have had on the wire. */
function withRefusals(protocol: WorkerProtocol): WorkerProtocol {
  const calls = Object.entries(protocol) as [string, (...args: unknown[]) => Promise<unknown>][];
  const refusing = calls.map(([name, call]) => [
    name,
    (...args: unknown[]) =>
      call(...args).catch((error: unknown) => Promise.reject(asRefusal(error) ?? error)),
  ]);
  return Object.fromEntries(refusing) as WorkerProtocol;
}

/** An ordinary worker for the fake agent, which reaches the engine without HTTP. */
export function startBuiltInWorker(gateway: WorkerGateway, workerId: string, drainSeconds: number): Worker {
  const logger = new Logger('Worker');
  const worker = new Worker({
    protocol: withRefusals(inProcessProtocol(gateway, SYSTEM)),
    agent: fakeAgent,
    workerId,
    profiles: [FAKE_PROFILE_ID],
    maxSessions: MAX_SESSIONS,
    drainSeconds,
    onError: (error) => logger.error(error),
  });
  worker.claiming.catch((error: unknown) => logger.error(error));
  return worker;
}
