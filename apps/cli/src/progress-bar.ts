const STEPS = 1000;

/** Shows a bar on stderr while `work` runs. Where that is no terminal, it prints a line every few seconds. */
export async function withProgressBar<Result>(
  label: string,
  work: (show: (share: number, detail?: string) => void) => Promise<Result>,
): Promise<Result> {
  const { SingleBar, Presets } = (await import('cli-progress')).default;
  const format = `${label} {bar} {percentage}% {detail}`;
  const bar = new SingleBar(
    { format, barsize: 30, clearOnComplete: true, linewrap: true, noTTYOutput: true, notTTYSchedule: 5000 },
    Presets.shades_classic,
  );
  try {
    return await work((share, detail = '') => {
      if (bar.isActive) bar.update(share * STEPS, { detail });
      else bar.start(STEPS, share * STEPS, { detail });
    });
  } finally {
    bar.stop();
  }
}
