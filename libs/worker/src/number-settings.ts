export const DAY_SECONDS = 86_400;

/** Its message names the setting and what it must be. */
export class SettingOutOfRange extends RangeError {}

export function wholeNumber(name: string, value: number | string, min: number, max: number): number {
  if (/^\d+$/.test(String(value)) && Number(value) >= min && Number(value) <= max) return Number(value);
  throw new SettingOutOfRange(
    `${name} must be a whole number from ${min} to ${max}, not ${JSON.stringify(value)}.`,
  );
}

/** A server's built-in worker drains as any other does. */
export function readDrainSeconds(env: NodeJS.ProcessEnv): number {
  return wholeNumber('TURNLOG_DRAIN_SECONDS', env.TURNLOG_DRAIN_SECONDS?.trim() || 60, 0, DAY_SECONDS);
}
