export const PEAK_MEMORY = 'peak memory, MB';

export const memoryTargetFor = (figure) => ({ figure, of: 'max', under: 300 });

/**
 * Holds Turnlog's figures to a workload's targets. A target names a `figure` and a bound, `atLeast` or
 * `under`. With `peerFigure`, the bound is on the ratio to that figure, for every peer that ran. The ratio to a
 * peer that is only a reference has no bound and no verdict.
 */
export function judge(targets, systems, figures) {
  const peers = systems.filter(({ isPeer }) => isPeer);
  const judgeOne = (system, { figure, peerFigure, of = 'median', atLeast, under }) => {
    const own = figures[system.id][figure]?.[of];
    if (own === undefined) return [];
    const comparisons = peerFigure
      ? peers.map(({ id, isReference }) => ({
          peer: id,
          isReference,
          value: own / figures[id][peerFigure][of],
        }))
      : [{ value: own }];
    return comparisons.map(({ peer, isReference, value }) => {
      const measured = { system: system.id, figure, peer, value };
      if (isReference) return measured;
      const isMet = atLeast === undefined ? value < under : value >= atLeast;
      return { ...measured, atLeast, under, isMet };
    });
  };
  return systems
    .filter(({ isPeer }) => !isPeer)
    .flatMap((system) =>
      [...targets, memoryTargetFor(PEAK_MEMORY)].flatMap((target) => judgeOne(system, target)),
    );
}
