/** US dollars as a decimal string, such as `"0.000063"`. Arithmetic goes through whole picodollars. */
export type Usd = string;

const DECIMALS = 12;
const DECIMAL_AMOUNT = /^(\d+)(?:\.(\d{1,12}))?$/;

export function toPicodollars(amount: Usd): bigint {
  const match = DECIMAL_AMOUNT.exec(amount);
  if (!match) throw new RangeError(`"${amount}" is not an amount with at most ${DECIMALS} decimals`);
  return BigInt(match[1] + (match[2] ?? '').padEnd(DECIMALS, '0'));
}

export function fromPicodollars(picodollars: bigint): Usd {
  const digits = picodollars.toString().padStart(DECIMALS + 1, '0');
  const fraction = digits.slice(-DECIMALS).replace(/0+$/, '');
  return digits.slice(0, -DECIMALS) + (fraction && `.${fraction}`);
}

export function addUsd(first: Usd, second: Usd): Usd {
  return fromPicodollars(toPicodollars(first) + toPicodollars(second));
}
