import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import {
  applyToCredentials,
  applyToWorkspace,
  type Credentials,
  emptyCredentials,
  emptyWorkspace,
  type Workspace,
} from '@turnlog/domain';
import { CREDENTIALS_STREAM, EventLog, WORKSPACE_STREAM } from '@turnlog/log';
import { FoldedStream } from './folded-stream.js';

const STUCK_MS = 250;

/** Users, keys, projects, the catalog and limits, kept in memory from their own streams. */
@Injectable()
export class WorkspaceStore {
  readonly workspace: FoldedStream<Workspace>;
  readonly credentials: FoldedStream<Credentials>;
  /** When the last read that succeeded began. Everything stored before that is here. */
  currentAsOf = -Infinity;
  private reading: Promise<void> | undefined;
  private nextReading: Promise<void> | undefined;

  constructor(log: EventLog) {
    this.workspace = new FoldedStream(log, WORKSPACE_STREAM, emptyWorkspace(), applyToWorkspace);
    this.credentials = new FoldedStream(log, CREDENTIALS_STREAM, emptyCredentials(), applyToCredentials);
  }

  /** Rises with every change to either stream. */
  get version(): number {
    return this.workspace.lastSeq + this.credentials.lastSeq;
  }

  /** Brings in all that was stored before this call. Those who ask while a read runs share the next one. */
  async refresh(): Promise<Workspace> {
    await (this.nextReading ??
      (this.reading ? (this.nextReading = this.readAfter(this.reading)) : this.read()));
    return this.workspace.state;
  }

  /** A read that began in an outage says nothing of the store now, so neither its wait nor its failure is passed on. */
  private async readAfter(running: Promise<void>): Promise<void> {
    await Promise.race([running.catch(() => {}), sleep(STUCK_MS, undefined, { ref: false })]);
    this.nextReading = undefined;
    return this.read();
  }

  private async read(): Promise<void> {
    const reading = (this.reading = this.readStreams());
    try {
      await reading;
    } finally {
      if (this.reading === reading) this.reading = undefined;
    }
  }

  private async readStreams(): Promise<void> {
    const startedAt = performance.now();
    // A credential is stored before what it belongs to, so in this order none is missing.
    await this.workspace.refresh();
    await this.credentials.refresh();
    this.currentAsOf = Math.max(this.currentAsOf, startedAt);
  }
}
