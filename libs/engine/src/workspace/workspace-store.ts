import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import {
  applyToCredentials,
  applyToWorkspace,
  type Caller,
  type Credentials,
  emptyCredentials,
  emptyWorkspace,
  notFound,
  type Project,
  type Workspace,
} from '@turnlog/domain';
import { CREDENTIALS_STREAM, EventLog, WORKSPACE_STREAM } from '@turnlog/log';
import { FoldedStream } from './folded-stream.js';

/** A key is long and random, so a fast hash protects it and checking one costs no query. */
export function keyDigest(key: string): string {
  return hash('sha256', key);
}

/** Users, keys and projects, from their own streams. */
@Injectable()
export class WorkspaceStore {
  readonly workspace: FoldedStream<Workspace>;
  readonly credentials: FoldedStream<Credentials>;

  constructor(log: EventLog) {
    this.workspace = new FoldedStream(log, WORKSPACE_STREAM, emptyWorkspace(), applyToWorkspace);
    this.credentials = new FoldedStream(log, CREDENTIALS_STREAM, emptyCredentials(), applyToCredentials);
  }

  /** A credential is stored before what it belongs to, so in this order none is missing. */
  async refresh(): Promise<void> {
    await this.workspace.refresh();
    await this.credentials.refresh();
  }

  callerWithKey(key: string): Caller | undefined {
    const keyId = this.credentials.state.keyIdsByHash.get(keyDigest(key));
    return keyId === undefined ? undefined : this.workspace.state.callersByKeyId.get(keyId);
  }

  /** Asks the log only for a project that it has not seen, which another node may just have created. */
  async project(id: string): Promise<Project> {
    const project =
      this.workspace.state.projects.get(id) ?? (await this.workspace.refresh()).projects.get(id);
    if (!project) throw notFound('project_id', id);
    return project;
  }
}
