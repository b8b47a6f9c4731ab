import { InvalidArgumentError } from 'commander';

export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  const range = max === Number.MAX_SAFE_INTEGER ? `${min} or more` : `from ${min} to ${max}`;
  return (text) => {
    const value = /^\d+$/.test(text) ? Number(text) : NaN;
    if (value >= min && value <= max) return value;
    throw new InvalidArgumentError(`It must be a whole number, ${range}.`);
  };
}

/** The id of a turn or a request. They count from 1. */
export function serialId(text: string): string {
  return String(wholeNumber(1)(text));
}

/** An unset shell variable must not pass for an option that was left out. */
export function notBlank(text: string): string {
  if (text.trim()) return text;
  throw new InvalidArgumentError('It must not be blank.');
}

/** For an option that can be given several times. */
export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, notBlank(text)];
}

/** Stays text, since money is exact. */
export function dollars(text: string): string {
  if (/^\d+(?:\.\d+)?$/.test(text)) return text;
  throw new InvalidArgumentError('It must be an amount of dollars, such as 2.50.');
}
