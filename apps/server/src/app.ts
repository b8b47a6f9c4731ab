import { randomUUID } from 'node:crypto';
import { type DynamicModule, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { EngineModule, type Stores, WorkspaceStore } from '@turnlog/engine';
import type { FastifyReply } from 'fastify';
import { ControlsController } from './controls/controls.controller.js';
import { RequestsController } from './controls/requests.controller.js';
import { AppendEventsController } from './events/append-events.controller.js';
import { ReadEventsController } from './events/read-events.controller.js';
import { HealthController } from './health/health.controller.js';
import { requireKeys } from './http/authentication.js';
import { DtoPipe } from './http/dto.js';
import { ErrorFilter, sendError } from './http/errors.js';
import { MAX_BODY_BYTES } from './http/json-body.js';
import { serveOpenApi } from './http/openapi.js';
import { OpenWaits } from './http/streaming.js';
import { ProjectSessionsController } from './projects/project-sessions.controller.js';
import { ProjectsController } from './projects/projects.controller.js';
import { ReceiptsController } from './sessions/receipts.controller.js';
import { SessionsController } from './sessions/sessions.controller.js';
import { TurnsController } from './sessions/turns.controller.js';
import { LeasesController } from './workers/leases.controller.js';
import { WorkController } from './workers/work.controller.js';
import { WorkerGateway } from './workers/worker-gateway.js';

@Module({
  controllers: [
    SessionsController,
    TurnsController,
    ControlsController,
    RequestsController,
    ReceiptsController,
    ReadEventsController,
    AppendEventsController,
    ProjectsController,
    ProjectSessionsController,
    LeasesController,
    WorkController,
    HealthController,
  ],
  providers: [OpenWaits, WorkerGateway],
})
class AppModule {
  static on(stores: Stores): DynamicModule {
    return { module: AppModule, imports: [EngineModule.on(stores)] };
  }
}

/** The HTTP application on open stores, ready to listen. */
export async function createApp(stores: Stores, corsOrigins: string[]): Promise<NestFastifyApplication> {
  const adapter = new FastifyAdapter({
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: 120_000,
    return503OnClosing: false,
    skipMiddie: true,
    genReqId: () => randomUUID(),
    frameworkErrors: (error: Error, _: unknown, reply: FastifyReply) => sendError(reply, error),
  });
  const app = await NestFactory.create<NestFastifyApplication>(AppModule.on(stores), adapter, {
    logger: ['error', 'warn'],
    bodyParser: false,
    abortOnError: false,
  });

  if (corsOrigins.length > 0) {
    app.enableCors({
      origin: corsOrigins,
      methods: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'],
      exposedHeaders: ['Link', 'Retry-After', 'X-Request-Id'],
    });
  }
  const fastify = adapter.getInstance();
  // CORS must be in place first, so that a preflight needs no key and a browser can read a 401.
  await fastify.after();
  requireKeys(fastify, app.get(WorkspaceStore));
  // Bodies stay bytes until a route reads them.
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_, body, done) =>
    done(null, body),
  );
  app.useGlobalPipes(new DtoPipe());
  app.useGlobalFilters(new ErrorFilter());
  serveOpenApi(app);
  return app.init();
}
