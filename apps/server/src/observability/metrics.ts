import { Injectable } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { type Append, CountWorkQuery, SessionWriter } from '@turnlog/engine';
import { ListGenerationsQuery } from '@turnlog/projections';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { probe } from '../health/probe.js';
import { OpenWaits } from '../http/open-waits.js';

const APPEND_SECONDS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10];

/** No label takes its values from a request or from the catalog, so the number of series is bounded. */
@Injectable()
export class Metrics {
  private readonly counted = new Registry();
  private readonly answers = new Counter({
    name: 'turnlog_http_responses_total',
    help: 'HTTP answers by route pattern and status.',
    labelNames: ['method', 'route', 'status'],
    registers: [this.counted],
  });
  private readonly appendSeconds = new Histogram({
    name: 'turnlog_append_duration_seconds',
    help: "The time that the log took to store an append of a session's events.",
    buckets: APPEND_SECONDS,
    registers: [this.counted],
  });
  private readonly events = new Counter({
    name: 'turnlog_events_appended_total',
    help: 'Events that this node has appended to sessions.',
    registers: [this.counted],
  });
  private isWatchingProcess = false;

  constructor(
    private readonly queries: QueryBus,
    private readonly writer: SessionWriter,
    private readonly waits: OpenWaits,
  ) {}

  countAnswer(method: string, route: string, status: number): void {
    this.answers.inc({ method, route, status });
  }

  countAppend({ events, seconds }: Append): void {
    this.appendSeconds.observe(seconds);
    this.events.inc(events.length);
  }

  async scrape(): Promise<string> {
    // Watching the event loop wakes the process a hundred times a second, which is wasted if nobody scrapes.
    if (!this.isWatchingProcess) collectDefaultMetrics({ register: this.counted });
    this.isWatchingProcess = true;
    return Registry.merge([this.counted, await this.measure()]).metrics();
  }

  /** A figure whose store is down is left out, where a zero or the last value would mislead. */
  private async measure(): Promise<Registry> {
    const [work, projections] = await Promise.all([
      probe(this.queries.execute(new CountWorkQuery())),
      probe(this.queries.execute(new ListGenerationsQuery())),
    ]);
    const registry = new Registry();
    const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
      new Gauge({ name: `turnlog_${name}`, help, labelNames, registers: [registry] });

    gauge('commands_waiting', 'Commands that this node has yet to store.').set(this.writer.waitingCount);
    gauge('open_streams', 'Streams and long polls that are open on this node.').set(this.waits.count);
    gauge('database_up', 'Whether the read models answered this scrape.').set(Number(work !== undefined));
    if (work) {
      gauge('sessions_waiting', 'Sessions that wait for a worker.').set(work.waiting);
      gauge('leases', 'Sessions that a worker holds.').set(work.leased);
    }
    const lag = gauge('projection_lag_seconds', 'The age of the oldest event that is not projected.', 'role');
    for (const { role, lag_seconds: seconds } of projections?.generations ?? [])
      if (role === 'live' || role === 'building') lag.set({ role }, seconds);
    return registry;
  }
}
