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

  /** Brings in all that was stored before this call. However many ask, one read runs and one waits. */
  async refresh(): Promise<Workspace> {
    await (this.reading ? (this.nextReading ??= this.reading.then(() => this.read())) : this.read());
    return this.workspace.state;
  }

  private read(): Promise<void> {
    const startedAt = performance.now();
    this.nextReading = undefined;
    this.reading = (async () => {
      try {
        // A credential is stored before what it belongs to, so in this order none is missing.
        await this.workspace.refresh();
        await this.credentials.refresh();
        this.currentAsOf = startedAt;
      } catch (error) {
        this.nextReading = undefined;
        throw error;
      } finally {
        this.reading = undefined;
      }
    })();
    return this.reading;
  }
}
