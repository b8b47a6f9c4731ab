import { join } from 'node:path';
import { Readable } from 'node:stream';
import type { AgentSession } from '../agent.js';
import { cloneInto } from './clone.js';
import { downloadManifest } from './download.js';
import { blobsOf, type Entries, writeManifest } from './manifest.js';
import { restore } from './restore.js';
import { ScanIndex } from './scan-index.js';
import { type SnapshotContext, takeSnapshot } from './snapshot.js';
import { Tenancy } from './tenancy.js';
import { Uploads } from './uploads.js';

/** A session's files on this host: a workspace, and a home for the agent's own state. Checkpoints carry both. */
export class SessionFolder {
  readonly workspace: string;
  readonly home: string;
  /** The session's checkpoint had files. Otherwise both folders began empty. */
  readonly wasRestored: boolean;
  private readonly closed = new AbortController();
  private headStart: AbortController | undefined;
  private lastJob: Promise<unknown> = Promise.resolve();
  private closing: Promise<void> | undefined;

  private constructor(
    private readonly session: AgentSession,
    private readonly tenancy: Tenancy,
    private readonly context: SnapshotContext,
  ) {
    this.workspace = join(tenancy.path, 'workspace');
    this.home = join(tenancy.path, 'home');
    this.wasRestored = Boolean(session.checkpoint?.manifest);
  }

  /** Makes `<root>/<session id>/{workspace,home}` exactly as the session's checkpoint has them. */
  static async open(root: string, session: AgentSession): Promise<SessionFolder> {
    const manifest = session.checkpoint?.manifest;
    const entries: Entries = manifest ? await downloadManifest(session.files, manifest) : new Map();
    const uploads = new Uploads(session.files);
    if (manifest) uploads.buildOn(manifest, blobsOf(entries));

    const tenancy = await Tenancy.begin(root, session.sessionId);
    const base = tenancy.path;
    const folder = new SessionFolder(session, tenancy, { base, uploads, index: await ScanIndex.load(base) });
    try {
      await restore(base, entries, folder.context.index, session);
      return folder;
    } catch (error) {
      await folder.close().catch(() => {});
      throw error;
    }
  }

  /** Clones the session's repository, if it has one, into the empty workspace. A failure leaves it empty. */
  async clone(signal?: AbortSignal): Promise<{ commit: string | null }> {
    const { repository } = this.session;
    if (!repository) return { commit: null };
    const commit = await this.run((stop) => cloneInto(this.workspace, repository, stop), signal);
    // After an interrupt there is no time to upload a whole repository. A failure here recurs in `checkpoint`.
    this.headStart = new AbortController();
    this.run((stop) => takeSnapshot(this.context, stop), this.headStart.signal).catch(() => {});
    return { commit };
  }

  /** Uploads what is new, and gives the hash for the agent's `checkpoint` to return as `manifest`. */
  checkpoint(): Promise<string> {
    this.headStart?.abort();
    return this.run(async (stop) => {
      const { uploads } = this.context;
      const entries = await takeSnapshot(this.context, stop);
      const { sha256, content } = await writeManifest(entries);
      await uploads.send(sha256, content.length, () => Readable.from([content]));
      uploads.buildOn(sha256, blobsOf(entries));
      return sha256;
    });
  }

  /** Call it once nothing writes to the folders. They stay for a day, in case the session comes back. */
  close(): Promise<void> {
    this.closed.abort();
    return (this.closing ??= this.lastJob
      .then(() => this.context.index.save())
      .finally(() => this.tenancy.end()));
  }

  /** One job at a time. */
  private run<Result>(job: (stop: AbortSignal) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const stop = AbortSignal.any([this.session.signal, this.closed.signal, ...(signal ? [signal] : [])]);
    const result = this.lastJob.then(() => {
      stop.throwIfAborted();
      return job(stop);
    });
    this.lastJob = result.catch(() => {});
    return result;
  }
}
