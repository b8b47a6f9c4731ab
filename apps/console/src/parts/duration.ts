import { count } from './format.js';

/** In its two largest units. */
export function duration(seconds: number): string {
  const whole = Math.round(seconds);
  const minutes = Math.floor(whole / 60);
  const parts: [number, string][] =
    minutes < 60
      ? [
          [minutes, 'min'],
          [whole % 60, 's'],
        ]
      : [
          [Math.floor(minutes / 60), 'h'],
          [minutes % 60, 'min'],
        ];
  return parts.flatMap(([amount, unit]) => (amount > 0 ? `${count(amount)} ${unit}` : [])).join(' ') || '0 s';
}
