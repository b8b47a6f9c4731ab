import { areOutputsRecorded, type Session } from '@turnlog/domain';
import type { Checkpoint } from '../generated/sqlite/client.js';

/** Sums over all sessions. They are kept with the checkpoint, so reading them costs one row. */
export type Totals = Pick<
  Checkpoint,
  'inputBytes' | 'outputBytes' | 'outputsChangedAt' | 'unrecordedOutputsCount'
>;

export const NO_TOTALS: Totals = {
  inputBytes: 0n,
  outputBytes: 0n,
  outputsChangedAt: null,
  unrecordedOutputsCount: 0,
};

const unrecorded = (session: Session | null): number => (session && !areOutputsRecorded(session) ? 1 : 0);

export function totalsAfter(totals: Totals, before: Session | null, after: Session): Totals {
  const changedAt = after.outputsChangedAt;
  return {
    inputBytes: totals.inputBytes + BigInt(after.inputBytes - (before?.inputBytes ?? 0)),
    outputBytes: totals.outputBytes + BigInt(after.outputBytes - (before?.outputBytes ?? 0)),
    outputsChangedAt:
      changedAt && changedAt > (totals.outputsChangedAt ?? '') ? changedAt : totals.outputsChangedAt,
    unrecordedOutputsCount: totals.unrecordedOutputsCount + unrecorded(after) - unrecorded(before),
  };
}
