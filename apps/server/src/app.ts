import { randomUUID } from 'node:crypto';
import { type DynamicModule, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { Authenticator, EngineModule, type Stores } from '@turnlog/engine';
import { PROJECTION_HANDLERS } from '@turnlog/projections';
import { errorCodes, type FastifyReply } from 'fastify';
import { AuthController } from './access/auth.controller.js';
import { KeysController } from './access/keys.controller.js';
import { UsersController } from './access/users.controller.js';
import { CheckController } from './audit/check.controller.js';
import { ExportController } from './audit/export.controller.js';
import { AgentsController } from './catalog/agents.controller.js';
import { PricesController } from './catalog/prices.controller.js';
import { ProfilesController } from './catalog/profiles.controller.js';
import { RepositoriesController } from './catalog/repositories.controller.js';
import { serveConsole } from './console/serve-console.js';
import { ControlsController } from './controls/controls.controller.js';
import { RequestsController } from './controls/requests.controller.js';
import { AppendEventsController } from './events/append-events.controller.js';
import { ReadEventsController } from './events/read-events.controller.js';
import { BYTES_TYPE } from './files/download.js';
import { OutputsController } from './files/outputs.controller.js';
import { HealthController } from './health/health.controller.js';
import { Admission } from './http/admission.js';
import { requireCallers } from './http/authentication.js';
import { DtoPipe } from './http/dto.js';
import { ErrorFilter, sendError } from './http/errors.js';
import { MAX_BODY_BYTES } from './http/json-body.js';
import { serveOpenApi } from './http/openapi.js';
import { OpenWaits } from './http/open-waits.js';
import { MetricsController } from './observability/metrics.controller.js';
import { Metrics } from './observability/metrics.js';
import { nestLogger } from './observability/nest-logger.js';
import { watch } from './observability/watch.js';
import { ProjectionsController } from './projections/projections.controller.js';
import { MembersController } from './projects/members.controller.js';
import { ProjectSessionsController } from './projects/project-sessions.controller.js';
import { ProjectsController } from './projects/projects.controller.js';
import { ReceiptsController } from './sessions/receipts.controller.js';
import { SessionsController } from './sessions/sessions.controller.js';
import { TurnsController } from './sessions/turns.controller.js';
import { LimitsController } from './usage/limits.controller.js';
import { UsageController } from './usage/usage.controller.js';
import { LeasedDataController } from './workers/leased-data.controller.js';
import { LeasesController } from './workers/leases.controller.js';
import { WorkController } from './workers/work.controller.js';
import { WorkerGateway } from './workers/worker-gateway.js';
import { WorkersController } from './workers/workers.controller.js';

@Module({
  controllers: [
    SessionsController,
    TurnsController,
    ControlsController,
    RequestsController,
    ReceiptsController,
    OutputsController,
    ReadEventsController,
    AppendEventsController,
    ProjectsController,
    ProjectSessionsController,
    MembersController,
    AuthController,
    UsersController,
    KeysController,
    ProfilesController,
    RepositoriesController,
    AgentsController,
    PricesController,
    UsageController,
    LimitsController,
    ExportController,
    CheckController,
    ProjectionsController,
    LeasesController,
    WorkController,
    WorkersController,
    LeasedDataController,
    HealthController,
    MetricsController,
  ],
  providers: [Admission, Metrics, OpenWaits, WorkerGateway, ...PROJECTION_HANDLERS],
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
    routerOptions: { maxParamLength: 200 },
    genReqId: () => randomUUID(),
    frameworkErrors: (error: Error, _: unknown, reply: FastifyReply) => sendError(reply, error),
  });
  const app = await NestFactory.create<NestFastifyApplication>(AppModule.on(stores), adapter, {
    logger: nestLogger,
    bodyParser: false,
    abortOnError: false,
  });

  const fastify = adapter.getInstance();
  watch(app, fastify);
  if (corsOrigins.length > 0) {
    app.enableCors({
      origin: corsOrigins,
      methods: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'],
      exposedHeaders: ['Link', 'Retry-After', 'X-Request-Id'],
    });
  }
  // CORS must be in place first, so that a preflight needs no key and a browser can read a 401.
  await fastify.after();
  requireCallers(fastify, app.get(Authenticator), app.get(Admission));
  // Bodies stay bytes until a route reads them.
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_, body, done) =>
    done(null, body),
  );
  fastify.addContentTypeParser(BYTES_TYPE, ({ routeOptions }, body, done) =>
    routeOptions.config.takesBytes ? done(null, body) : done(new errorCodes.FST_ERR_CTP_INVALID_MEDIA_TYPE()),
  );
  app.useGlobalPipes(new DtoPipe());
  app.useGlobalFilters(new ErrorFilter());
  serveOpenApi(app);
  await serveConsole(fastify);
  return app.init();
}
