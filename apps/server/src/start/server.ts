import { rename, rm, writeFile } from 'node:fs/promises';
import { type AddressInfo, isIPv6 } from 'node:net';
import { join } from 'node:path';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { newId } from '@turnlog/engine';
import { createApp } from '../app.js';
import { Admission } from '../http/admission.js';
import { limitConnections } from '../http/connections.js';
import { OpenWaits } from '../http/open-waits.js';
import { startBuiltInWorker } from '../workers/built-in-worker.js';
import { WorkerGateway } from '../workers/worker-gateway.js';
import { lockDataFolder } from './data-folder.js';
import { listenOnEachAddress } from './listeners.js';
import { ensureOwner, type OwnerKeySource } from './owner.js';
import type { Settings } from './settings.js';
import { StartError } from './start-error.js';
import { openStores } from './stores.js';

export interface RunningServer {
  readonly url: string;
  readonly ownerKey: OwnerKeySource;
  stop(): Promise<void>;
}

/** How long a stopping server waits for requests under way, and for readers who have stopped reading. */
const CLOSE_GRACE_MS = 3000;
const LOOPBACK_OF_ANY: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

export async function startServer(settings: Settings): Promise<RunningServer> {
  const unlock = lockDataFolder(settings);
  const workerId = `built-in-${newId()}`;
  const stores = await openStores(settings, workerId);
  const app = await createApp(stores, settings.corsOrigins);
  const ownerKey = await ensureOwner(app, settings);
  limitLoad(app, settings);
  const closeListeners = await listen(app, settings);
  const url = urlOf(app, settings);
  const worker = settings.hasWorker
    ? startBuiltInWorker(app.get(WorkerGateway), workerId, settings.drainSeconds)
    : undefined;
  // For the client commands. A disk too full for it is no reason not to serve reads.
  const urlFile = join(settings.dataDir, 'server.url');
  await writeWhole(urlFile, `${url}\n`).catch(() => {});

  return {
    url,
    ownerKey,
    async stop() {
      await worker?.stop();
      await rm(urlFile, { force: true });
      await closeHttp(app, closeListeners);
      await stores.close();
      unlock();
    },
  };
}

function limitLoad(app: NestFastifyApplication, { maxConnections, maxInFlightMebibytes }: Settings): void {
  limitConnections(app.getHttpServer(), maxConnections);
  app.get(OpenWaits).limitTo(Math.floor(maxConnections / 2));
  app.get(Admission).limitTo(maxInFlightMebibytes);
}

/** A reader finds all of the text, or no file. */
async function writeWhole(path: string, text: string): Promise<void> {
  await writeFile(`${path}.new`, text);
  await rename(`${path}.new`, path);
}

async function listen(
  app: NestFastifyApplication,
  { host, port }: Settings,
): Promise<() => Promise<unknown>> {
  try {
    return await listenOnEachAddress(app.getHttpAdapter().getInstance(), host, port);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new StartError(
      code === 'EADDRINUSE'
        ? `Port ${port} is in use on ${host}. Pick another with --port.`
        : `Cannot listen on ${host}: ${message}`,
    );
  }
}

function urlOf(app: NestFastifyApplication, { host }: Settings): string {
  const reachable = LOOPBACK_OF_ANY[host] ?? host;
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${(app.getHttpServer().address() as AddressInfo).port}`;
}

async function closeHttp(app: NestFastifyApplication, closeListeners: () => Promise<unknown>): Promise<void> {
  const server = app.getHttpServer();
  app.get(OpenWaits).endAll();
  const closeIdle = setInterval(() => server.closeIdleConnections(), 20);
  const closeAll = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS);
  await Promise.all([closeListeners(), app.close()]);
  clearInterval(closeIdle);
  clearTimeout(closeAll);
}
