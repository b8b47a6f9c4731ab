/** An event's id is a ULID whose last 40 bits are its seq, so finding it needs no index. */
import { decodeTime, encodeTime, isValid, TIME_LEN, ulid } from 'ulid';

const SEQ_LENGTH = 8;
const PREFIX_LENGTH = 18;

/** The time and 40 random bits, which tell apart two writers that race for one seq. They are no secret. */
export function eventIdPrefix(time: number): string {
  return ulid(time, Math.random).slice(0, PREFIX_LENGTH);
}

export function eventId(prefix: string, seq: number): string {
  return prefix + encodeTime(seq, SEQ_LENGTH);
}

export function seqOfEventId(id: string): number | undefined {
  // The library checks in upper case, where a letter such as ß becomes two valid ones.
  const upper = id.toUpperCase();
  if (!isValid(upper)) return undefined;
  return decodeTime(upper.slice(PREFIX_LENGTH).padStart(TIME_LEN, '0').padEnd(upper.length, '0'));
}
