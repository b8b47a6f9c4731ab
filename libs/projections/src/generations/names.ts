import { hash } from 'node:crypto';
import { decodeTime, ulid } from 'ulid';
import { FINGERPRINT } from '../generated/schema.js';

/** No build has it, so no node takes the generation of a check for one to serve. */
const NO_FINGERPRINT = '0'.repeat(FINGERPRINT.length);

/** A generation is called `<log>_<fingerprint>_<ULID>`, so those of one build sort by age. */
export class GenerationNames {
  private readonly ofLog: string;
  private readonly ofBuild: string;
  private readonly ofCheck: string;

  constructor(logId: string) {
    this.ofLog = `${hash('sha256', logId).slice(0, 12)}_`;
    this.ofBuild = `${this.ofLog}${FINGERPRINT}_`;
    this.ofCheck = `${this.ofLog}${NO_FINGERPRINT}_`;
  }

  isOfThisLog = (name: string): boolean => name.startsWith(this.ofLog);
  isOfThisBuild = (name: string): boolean => name.startsWith(this.ofBuild);
  isOfCheck = (name: string): boolean => name.startsWith(this.ofCheck);

  /** Sorts after all of these, whatever the clocks of the nodes that named them. */
  after(names: readonly string[]): string {
    const times = names
      .filter(this.isOfThisBuild)
      .map((name) => decodeTime(name.slice(this.ofBuild.length).toUpperCase()) + 1);
    return this.ofBuild + ulid(Math.max(Date.now(), ...times)).toLowerCase();
  }

  forCheck(): string {
    return this.ofCheck + ulid().toLowerCase();
  }
}
