import { readFileSync } from 'node:fs';

/** Only Linux tells it. */
export function peakMegabytesOf({ pid }) {
  if (process.platform !== 'linux') return undefined;
  const [, kilobytes] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'));
  return (kilobytes * 1024) / 1e6;
}
