import type { CheckpointFiles } from './events.js';
import type { Evolvers, Session } from './state.js';

const KEPT_CHECKPOINTS = 3;

/** The files of the kept checkpoints that have some, oldest first. */
export function keptFiles({ keptCheckpoints }: Pick<Session, 'keptCheckpoints'>): CheckpointFiles[] {
  return keptCheckpoints.filter((files) => files !== null && files !== 'unrecorded');
}

/** Those of them that one more checkpoint will not prune. */
export function filesKeptBesideNext({
  keptCheckpoints,
}: Pick<Session, 'keptCheckpoints'>): CheckpointFiles[] {
  return keptFiles({ keptCheckpoints: keptCheckpoints.slice(1 - KEPT_CHECKPOINTS) });
}

/** The files that a worker would restore. */
export function currentFiles({ checkpoint, keptCheckpoints }: Session): CheckpointFiles | undefined {
  return checkpoint ? keptFiles({ keptCheckpoints: keptCheckpoints.slice(-1) })[0] : undefined;
}

export function areOutputsRecorded({ keptCheckpoints }: Session): boolean {
  return !keptCheckpoints.includes('unrecorded');
}

export const checkpointEvolvers: Evolvers<'checkpoint.committed'> = {
  'checkpoint.committed': (session, payload, { seq, createdAt }) => {
    const { revision, files = 'unrecorded', kept_output_bytes: outputBytes = session.outputBytes } = payload;
    const all: Session['keptCheckpoints'] = [...session.keptCheckpoints, files];
    const prunesFiles = keptFiles({ keptCheckpoints: all.slice(0, -KEPT_CHECKPOINTS) }).length > 0;
    return {
      checkpoint: { revision, seq },
      checkpointCount: revision + 1,
      keptCheckpoints: all.slice(-KEPT_CHECKPOINTS),
      prunedAt: prunesFiles ? createdAt : session.prunedAt,
      outputBytes,
      outputsChangedAt: outputBytes === session.outputBytes ? session.outputsChangedAt : createdAt,
      contextGap: payload.failure === undefined ? session.contextGap : 'checkpoint_failed',
    };
  },
};
