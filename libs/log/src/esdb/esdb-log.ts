import type { AppendResp } from '@eventstore/db-client/generated/streams_pb.js';
import type { Chunk, Range } from '../chunk.js';
import { LogUnavailable, SeqConflict, UnusableLog } from '../errors.js';
import { EventLog, type Growth, type LogPage, type Position, type ReadableLog } from '../event-log.js';
import { resending } from '../resending.js';
import { parseAddress } from './address.js';
import { Connection } from './connection.js';
import {
  Damage,
  isAccessDenied,
  isDamage,
  mayPass,
  missingEvents,
  reasonOf,
  unavailable,
} from './failures.js';
import { readLogId, settleLogId } from './identity.js';
import { chunkFrom, newEventsOf } from './lines.js';
import { append } from './messages.js';
import { readEnd, readPage } from './read-all.js';
import { readRange } from './read-stream.js';
import { StreamNames } from './stream-names.js';
import { watchFrom } from './watch.js';

/** The log on EventStoreDB or KurrentDB: a stream for each stream, and an event for each line. */
export class EsdbLog extends EventLog {
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly closing = new AbortController();
  private interruptionsAtIdCheck: number;

  private constructor(
    readonly id: string,
    private readonly connection: Connection,
    private readonly names: StreamNames,
    private readonly hosts: string,
  ) {
    super();
    this.interruptionsAtIdCheck = connection.interruptions;
  }

  static async open(url: string): Promise<EsdbLog> {
    return (await EsdbLog.connect(url, settleLogId))!;
  }

  /** Undefined if the store holds no log under the URL's prefix. */
  static openToRead(url: string): Promise<ReadableLog | undefined> {
    return EsdbLog.connect(url, readLogId);
  }

  private static async connect(url: string, findId: typeof readLogId): Promise<EsdbLog | undefined> {
    const address = parseAddress(url);
    const connection = new Connection(address);
    const names = new StreamNames(address.streamPrefix);
    try {
      const id = await resending(async () => {
        // A user who may not read `$all` is turned away before anything is written.
        await readEnd(connection);
        return findId(connection, names.identity);
      }, mayPass);
      if (id !== undefined) return new EsdbLog(id, connection, names, address.hosts);
      connection.close();
      return undefined;
    } catch (cause) {
      connection.close();
      throw whyNotOpened(address.hosts, cause);
    }
  }

  async append(chunk: Chunk): Promise<Position> {
    const name = this.names.nameOf(chunk.stream);
    const requests = append(name, chunk.firstSeq - 1, newEventsOf(chunk));
    return this.attempt(async () => positionOf(await this.connection.append(requests), name, chunk));
  }

  async read(stream: string, range: Range): Promise<Chunk | null> {
    const name = this.names.nameOf(stream);
    const events = await this.attempt(() => readRange(this.connection, name, range));
    return events.length > 0 ? chunkFrom(stream, events) : null;
  }

  readAll(after: Position, maxBytes: number, through?: Position): Promise<LogPage> {
    return this.attempt(() => readPage(this.connection, this.names, after, maxBytes, through));
  }

  end(): Promise<Position> {
    return this.attempt(() => readEnd(this.connection));
  }

  async watch(listener: (grown: readonly Growth[]) => void): Promise<void> {
    void watchFrom(this.connection, this.names, await this.end(), listener, this.closing.signal);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.allSettled(this.underWay);
    this.connection.close();
  }

  /** Every step is safe to take twice, so one whose outcome is unknown is taken again. */
  private async attempt<Result>(step: () => Promise<Result>): Promise<Result> {
    if (this.closing.signal.aborted) throw new LogUnavailable('it is closed');
    const outcome = resending(async () => {
      await this.requireSameLog();
      return step();
    }, mayPass);
    this.underWay.add(outcome);
    try {
      return await outcome;
    } catch (cause) {
      throw cause instanceof SeqConflict ? cause : unavailable(this.hosts, cause);
    } finally {
      this.underWay.delete(outcome);
    }
  }

  /** A server can come back without its data. */
  private async requireSameLog(): Promise<void> {
    const { interruptions } = this.connection;
    if (interruptions === this.interruptionsAtIdCheck) return;
    if ((await readLogId(this.connection, this.names.identity)) !== this.id) {
      throw new Damage(`The store no longer holds log ${this.id}.`);
    }
    this.interruptionsAtIdCheck = interruptions;
  }
}

function positionOf(response: AppendResp, name: string, { stream, firstSeq, lastSeq }: Chunk): Position {
  const success = response.getSuccess();
  if (!success) throw new SeqConflict(stream, firstSeq);
  // A deleted stream passes for an empty one, but numbers on from where it was.
  const position = Number(success.getCurrentRevision()) + 1 === lastSeq && success.getPosition();
  if (!position) throw missingEvents(name, firstSeq);
  return BigInt(position.getCommitPosition());
}

function whyNotOpened(hosts: string, cause: unknown): Error {
  if (cause instanceof UnusableLog) return cause;
  if (isAccessDenied(cause)) {
    return new UnusableLog(
      `EventStoreDB at ${hosts} denies access. The URL needs the name and password of a user who may read $all.`,
    );
  }
  if (isDamage(cause)) return new UnusableLog(`EventStoreDB at ${hosts}: ${reasonOf(cause)}`);
  // The client speaks TLS unless told otherwise, and OpenSSL's words for a plain answer help nobody.
  const isPlain = /wrong version number|packet length too long/.test(reasonOf(cause));
  return unavailable(
    hosts,
    isPlain ? new Error('it speaks no TLS. If that is meant, add tls=false to the URL.') : cause,
  );
}
