import { readFileSync } from 'node:fs';

/** Only Linux tells it. */
function megabytesOf({ pid }, field) {
  if (process.platform !== 'linux') return undefined;
  const [, kilobytes] = new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'));
  return (kilobytes * 1024) / 1e6;
}

export const peakMegabytesOf = (child) => megabytesOf(child, 'VmHWM');
export const residentMegabytesOf = (child) => megabytesOf(child, 'VmRSS');
