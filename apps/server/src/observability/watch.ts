import type { INestApplication } from '@nestjs/common';
import type { EnginePayloads } from '@turnlog/domain';
import { type Append, CommandSpans, SessionWriter } from '@turnlog/engine';
import { ReadModels } from '@turnlog/projections';
import type { FastifyInstance } from 'fastify';
import { logger } from './logger.js';
import { Metrics } from './metrics.js';
import { fieldsOf, routeOf, traceIdIn } from './request-fields.js';

/** Feeds the log and the metrics. Its hook must come before any that may answer a request. */
export function watch(app: INestApplication, fastify: FastifyInstance): void {
  const [metrics, spans] = [app.get(Metrics), app.get(CommandSpans)];
  fastify.decorate('traceParentOfSession', (sessionId: string) => spans.traceParentOf(sessionId));

  fastify.addHook('onRequest', (request, { raw }, done) => {
    const startedAt = logger.isLevelEnabled('debug') ? performance.now() : undefined;
    // Fastify's `onResponse` misses a stream that its reader has left.
    raw.on('close', () => {
      if (!raw.headersSent) return;
      metrics.countAnswer(request.method, routeOf(request), raw.statusCode);
      if (startedAt === undefined) return;
      const answer = { status: raw.statusCode, duration_ms: Math.round(performance.now() - startedAt) };
      logger.debug({ ...fieldsOf(request), by: request.caller?.by, ...answer }, 'Answered');
    });
    done();
  });

  app.get(SessionWriter).appends.subscribe((append) => {
    metrics.countAppend(append);
    logLostWorker(append);
  });
  fastify.addHook('onListen', async () => logCatchingUp(app.get(ReadModels)));
}

function logLostWorker({ before, after, events }: Append): void {
  if (!before?.lease || before.lease.epoch === after.lease?.epoch) return;
  const expired = events.find(({ type }) => type === 'lease.expired');
  if (!expired) return;
  const fields = {
    session_id: before.id,
    trace_id: traceIdIn(before.traceParent),
    worker_id: before.lease.workerId,
    turn_id: before.runningTurn?.id,
    reason: (expired.payload as EnginePayloads['lease.expired']).reason,
  };
  logger.warn(fields, 'A worker was lost');
}

function logCatchingUp({ health, succession }: ReadModels): void {
  if (health.status !== 'catching_up') return;
  logger.info('The read models are catching up with the log');
  void succession.live.projector.reachedEnd.then(() => logger.info('The read models have caught up'));
}
