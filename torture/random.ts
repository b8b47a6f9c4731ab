import { createHash } from 'node:crypto';

/** One named sequence of a seed, so that no actor's draws depend on another's timing. */
export class Random {
  private draws = 0;

  constructor(
    private readonly seed: number,
    private readonly name: string,
  ) {}

  /** Both ends are included. */
  between(min: number, max: number) {
    const digest = createHash('sha256').update(`${this.seed}/${this.name}/${this.draws++}`).digest();
    return min + (digest.readUInt32BE() % (max - min + 1));
  }

  oneIn(count: number) {
    return this.between(1, count) === 1;
  }

  pick<Item>(items: readonly Item[]) {
    return items[this.between(0, items.length - 1)];
  }

  shuffled<Item>(items: readonly Item[]) {
    const left = [...items];
    return items.map(() => left.splice(this.between(0, left.length - 1), 1)[0]);
  }
}
