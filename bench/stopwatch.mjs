import assert from 'node:assert/strict';
import { inspect, isDeepStrictEqual } from 'node:util';
import { figureAt } from './sizes.mjs';
import { median, timed } from './statistics.mjs';

function fits(answer, expected) {
  if (typeof expected === 'function') return expected(answer);
  if (expected?.constructor !== Object) return isDeepStrictEqual(answer, expected);
  return Object.entries(expected).every(([name, value]) => fits(answer?.[name], value));
}

/** Times many different things at one size. */
export class Stopwatch {
  #samples = new Map();

  constructor(size) {
    this.size = size;
  }

  /** `expected` is the answer, some of its members, or a test of it. `name` may be a function, called afterwards. */
  async time(name, action, expected) {
    const { result, ms } = await timed(action);
    const known = typeof name === 'function' ? name() : name;
    if (!fits(result, expected))
      assert.fail(
        `${known} at the ${this.size} size gave ${inspect(result).slice(0, 2000)}\nfor ${inspect(expected)}`,
      );
    this.#samples.set(known, [...(this.#samples.get(known) ?? []), ms]);
    return result;
  }

  get figures() {
    return Object.fromEntries(
      [...this.#samples].map(([name, times]) => [figureAt(name, this.size), median(times)]),
    );
  }
}

/** The first items of an async iterable. */
export async function take(items, count = Infinity) {
  const taken = [];
  for await (const item of items) if (taken.push(item) === count) break;
  return taken;
}
