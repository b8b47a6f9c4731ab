import { type CheckpointFiles, filesKeptBesideNext } from '@turnlog/domain';
import { IS_HASH } from '@turnlog/blobs';
import { type Chunk, eventsOf, sessionIdOf, type StoredEvent } from '@turnlog/log';

/** Holds the place of a checkpoint that has no files. */
const NO_FILES: CheckpointFiles = { manifest: '', outputs: null };

/** The blobs that a log names, gathered as its chunks pass. Only sessions that name some take memory. */
export class NamedBlobs {
  private readonly checkpoints = new Map<string, CheckpointFiles[]>();
  private readonly attachments = new Map<string, Set<string>>();

  note(chunk: Chunk): void {
    const sessionId = sessionIdOf(chunk.stream);
    if (sessionId === undefined) return;
    // Most chunks need no parsing.
    const checkpointMark = this.checkpoints.has(sessionId) ? '"checkpoint.committed"' : '"manifest":';
    if (!chunk.bytes.includes(checkpointMark) && !chunk.bytes.includes('"blob":')) return;
    for (const event of eventsOf(chunk)) {
      if (event.type === 'checkpoint.committed') this.noteCheckpoint(sessionId, event);
      // What a client appends belongs to no turn, and may say anything.
      else if (event.type === 'tool_result' && event.turnId !== null) this.noteResult(sessionId, event);
    }
  }

  sessionIds(): string[] {
    return [...this.checkpoints.keys(), ...this.attachments.keys()];
  }

  keptFilesOf(sessionId: string): CheckpointFiles[] {
    return this.checkpoints.get(sessionId)?.filter((files) => files !== NO_FILES) ?? [];
  }

  attachmentsOf(sessionId: string): Iterable<string> {
    return this.attachments.get(sessionId) ?? [];
  }

  private noteCheckpoint(sessionId: string, { payload }: StoredEvent): void {
    const { files } = payload as { files?: CheckpointFiles | null };
    const keptCheckpoints = this.checkpoints.get(sessionId) ?? [];
    if (!files && keptCheckpoints.length === 0) return;
    this.checkpoints.set(sessionId, [...filesKeptBesideNext({ keptCheckpoints }), files ?? NO_FILES]);
  }

  private noteResult(sessionId: string, { payload }: StoredEvent): void {
    const sha256 = (payload as { blob?: { sha256?: unknown } | null }).blob?.sha256;
    if (typeof sha256 !== 'string' || !IS_HASH.test(sha256)) return;
    this.attachments.set(sessionId, (this.attachments.get(sessionId) ?? new Set<string>()).add(sha256));
  }
}
