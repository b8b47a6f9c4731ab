import { invalidField } from '@turnlog/domain';

// The sign of the offset may be a space, which is what an unescaped plus becomes in a query.
const INSTANT =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:[.,](\d+))?(?: ?(Z)|(?: ?([+-])| {1,2})(\d\d):?(\d\d)?)?)?$/i;

/** A date, meaning 00:00 UTC, or a time with an offset, as milliseconds since the epoch. */
export function parseInstant(text: string, field: string): number {
  const [, date, time, fraction = '', utc, sign = '+', hours, minutes = '00'] =
    INSTANT.exec(text.trim()) ?? [];
  if (!date)
    throw invalidField(
      field,
      'must be a date such as 2027-01-31, or a time such as 2027-01-31T09:00:00+09:00.',
    );
  if (time && !utc && !hours)
    throw invalidField(field, 'is a time with no offset. Add Z, or one such as +09:00.');

  const whole = `${date}T${time ?? '00:00'}${hours ? `${sign}${hours}:${minutes}` : 'Z'}`;
  // `Date` takes the 30th of February for a day in March.
  const isDay = new Date(date).toJSON()?.startsWith(date);
  if (!isDay || Number.isNaN(Date.parse(whole)) || (fraction && time!.length < 8)) {
    throw invalidField(field, 'is not a date or time that exists.');
  }
  // Times are stored in whole milliseconds, so a bound between two of them acts as the later one.
  return (
    Date.parse(whole) +
    Number(fraction.slice(0, 3).padEnd(3, '0')) +
    (/[1-9]/.test(fraction.slice(3)) ? 1 : 0)
  );
}
