export function quantile(values, share) {
  const sorted = Float64Array.from(values).sort();
  const place = (sorted.length - 1) * share;
  const [below, above] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return below + (above - below) * (place % 1);
}

export const median = (values) => quantile(values, 0.5);

export async function timed(action) {
  const start = performance.now();
  const result = await action();
  return { result, ms: performance.now() - start };
}

/** From each round's figures to each figure's median and spread. */
export function summarize(rounds) {
  const names = Object.keys(rounds[0]).filter((name) => rounds[0][name] !== undefined);
  return Object.fromEntries(
    names.map((name) => {
      const values = rounds.map((figures) => figures[name]);
      return [name, { median: median(values), min: Math.min(...values), max: Math.max(...values), values }];
    }),
  );
}

/** Every actor starts its next action as soon as the last is done. Gives the latencies. */
export async function repeatFor(seconds, actors, action) {
  const latencies = [];
  const end = performance.now() + seconds * 1000;
  await Promise.all(
    actors.map(async (actor) => {
      for (let start; (start = performance.now()) < end;) {
        await action(actor);
        latencies.push(performance.now() - start);
      }
    }),
  );
  return latencies;
}
