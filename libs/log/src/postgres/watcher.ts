import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import type { Growth, Position } from '../event-log.js';
import { CHANNEL } from './announcer.js';
import type { Admit } from './connections.js';
import { connectionSettings } from './pool.js';

const POLL_MS = 1000;
const RECONNECT_MS = 250;
/** However many nodes announce, a look is followed by this much rest. */
const REST_MS = 10;
const MAX_APPENDS = 10_000;

const GROWN = `
  SELECT stream, max(last_seq) AS "lastSeq", max(position) AS position, count(*)::integer AS appends
  FROM (
    SELECT position, stream, last_seq FROM turnlog.appends WHERE position > $1
    ORDER BY position LIMIT ${MAX_APPENDS}
  ) recent GROUP BY stream`;

type Grown = { stream: string; lastSeq: string; position: string; appends: number };

/** Looks for new appends when another node announces some, and every second regardless. */
export class Watcher {
  private client: pg.Client | undefined;
  private isDue = false;
  private isClosed = false;
  private endWait: (() => void) | undefined;

  constructor(
    private readonly url: string,
    private readonly admit: Admit,
    private readonly ownSender: string,
    private readonly listener: (grown: readonly Growth[]) => void,
    private position: Position,
  ) {
    void this.run();
  }

  close(): void {
    this.isClosed = true;
    this.disconnect();
    this.wake();
  }

  private async run(): Promise<void> {
    while (!this.isClosed) {
      try {
        await this.follow();
      } catch {
        // The log's other methods report an outage. This one goes on from its position afterwards.
        this.disconnect();
        await sleep(RECONNECT_MS, undefined, { ref: !this.isClosed });
      }
    }
  }

  /** Polling on the connection that listens also finds out when that has gone silent. */
  private async follow(): Promise<void> {
    const client = (this.client = new pg.Client(connectionSettings(this.url, 'turnlog-log-watch')));
    client.on('error', () => this.wake());
    client.on('notification', ({ payload }) => {
      if (payload !== this.ownSender) this.wake();
    });
    await client.connect();
    await this.admit(client);
    await client.query(`LISTEN ${CHANNEL}`);
    while (!this.isClosed) {
      this.isDue = false;
      await this.look(client);
      await sleep(REST_MS);
      await this.untilDue();
    }
  }

  private async look(client: pg.Client): Promise<void> {
    const { rows } = await client.query<Grown>(GROWN, [this.position]);
    if (rows.length === 0 || this.isClosed) return;
    this.listener(rows.map(({ stream, lastSeq }) => ({ stream, lastSeq: Number(lastSeq) })));
    let count = 0;
    for (const { position, appends } of rows) {
      if (BigInt(position) > this.position) this.position = BigInt(position);
      count += appends;
    }
    if (count === MAX_APPENDS) this.isDue = true;
  }

  private async untilDue(): Promise<void> {
    if (this.isDue) return;
    const poll = setTimeout(() => this.wake(), POLL_MS);
    await new Promise<void>((resolve) => (this.endWait = resolve));
    clearTimeout(poll);
  }

  private wake(): void {
    this.isDue = true;
    this.endWait?.();
  }

  /** A polite goodbye would wait for a server that may be frozen. */
  private disconnect(): void {
    this.client?.connection.stream.destroy();
  }
}
