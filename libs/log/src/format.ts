import { UnusableLog } from './errors.js';

/** Rises when a build stores something that older builds would misread. */
export const FORMAT_VERSION = 1;

export function requireKnownFormat(version: number, store: string): void {
  if (version <= FORMAT_VERSION) return;
  throw new UnusableLog(
    `${store} has format version ${version}, and this build reads up to ${FORMAT_VERSION}. Upgrade Turnlog.`,
  );
}
