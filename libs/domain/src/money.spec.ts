import fc from 'fast-check';
import { addUsd, fromPicodollars, toPicodollars } from './money.js';

describe('money', () => {
  it.each([
    ['0.1', '0.7', '0.8'],
    ['0.1', '0.2', '0.3'],
    ['0.5', '9.5', '10'],
    ['0', '0.000', '0'],
    ['9007199254740993', '0.000000000001', '9007199254740993.000000000001'],
  ])('adds %s and %s to exactly %s', (first, second, sum) => expect(addUsd(first, second)).toBe(sum));

  it.each(['', '-1', '1e-6', '.5', '1.', '1,5', ' 1', '0.0000000000001'])(
    'refuses %j as an amount',
    (amount) => expect(() => toPicodollars(amount)).toThrow(RangeError),
  );

  it('adds any amounts as whole numbers add, and writes the sum in its shortest form', () => {
    const picodollars = fc.bigInt(0n, 10n ** 30n);
    fc.assert(
      fc.property(picodollars, picodollars, (first, second) => {
        const sum = addUsd(fromPicodollars(first), fromPicodollars(second));
        expect(toPicodollars(sum)).toBe(first + second);
        expect(sum).toMatch(/^(0|[1-9]\d*)(\.\d*[1-9])?$/);
      }),
      { seed: 1 },
    );
  });
});
