import { Chains, eventOf } from './chains.js';
import { Finding, notAnExport } from './finding.js';
import { Inquiry } from './inquiry.js';
import { type Line, readLines } from './lines.js';
import { type StoredEvent, WORKSPACE_STREAM } from './log-format.js';
import { type Manifest, MANIFEST_START, miscountOf, parseManifest } from './manifest.js';

/** Damage can spoil the first lines of an export. A file with no event in this many is something else. */
const MAX_LINES_BEFORE_AN_EVENT = 20;
const EVENT_START = /^\{"id":"\w{26}","sessionId":"/;

export interface VerifyOptions {
  /** Is shown each event that fits its chain. What it learns holds only if the whole file then verifies. */
  readonly onEvent?: (event: StoredEvent, line: number) => void;
  /** Accepts a file that holds a manifest and nothing else. */
  readonly mayBeManifestAlone?: boolean;
}

/** Checks a file in one pass and gives its manifest, or fails with the first `Finding`. */
export async function verifyExport(file: string, options: VerifyOptions = {}): Promise<Manifest> {
  const verification = new Verification(options);
  try {
    await readLines(file, (line) => verification.take(line));
    return verification.conclude();
  } catch (error) {
    throw error instanceof Finding ? error.in(file) : error;
  }
}

class Verification {
  private readonly chains = new Chains();
  private readonly firstIds = new Set<string>();
  private lineCount = 0;
  private lastLine?: Line;
  private inquiry?: Inquiry;
  private closing?: { manifest: Manifest | Finding; line: number; isUnfinished: boolean };
  private firstLineAfterManifest?: number;

  constructor(private readonly options: VerifyOptions) {}

  take(line: Line): void {
    this.lineCount++;
    if (this.closing) this.firstLineAfterManifest ??= line.number;
    else if (line.text.startsWith(MANIFEST_START)) return this.takeManifest(line);
    this.lastLine = line;

    const event = line.flaw ? undefined : eventOf(line.text);
    if (event && this.firstIds.size < 2) this.firstIds.add(event.sessionId);
    if (event && this.chains.extend(event, line.number)) return this.options.onEvent?.(event, line.number);

    if (!this.inquiry) this.inquiry = new Inquiry(this.chains, line, event);
    else if (event) this.inquiry.noteMisfit(event);
    if (this.firstIds.size === 0 && this.lineCount >= MAX_LINES_BEFORE_AN_EVENT) this.conclude();
  }

  private takeManifest({ text, number, flaw, isUnfinished }: Line): void {
    const manifest = parseManifest(flaw ? '' : text, number);
    // What looks like damage to this build may be right in that format.
    if (manifest instanceof Finding && manifest.kind === 'newer_format') throw manifest;
    this.closing = { manifest, line: number, isUnfinished };
  }

  conclude(): Manifest {
    if (!this.closing) throw this.withoutManifest();
    const { inquiry, firstLineAfterManifest: after } = this;
    const { manifest, line, isUnfinished } = this.closing;
    if (inquiry && inquiry.line.number < line) {
      if (!(manifest instanceof Finding)) inquiry.noteManifest(manifest);
      throw inquiry.conclude();
    }
    if (manifest instanceof Finding)
      throw isUnfinished ? cutOff(`it ends within its manifest (line ${line}).`, line) : manifest;
    if (after)
      throw new Finding('after_manifest', `line ${after} comes after the manifest, which must be last.`, {
        line: after,
      });

    const isAlone = this.options.mayBeManifestAlone && this.lineCount === 1;
    const finding =
      (isAlone ? undefined : this.chains.differenceFrom(manifest)) ?? miscountOf(manifest, line);
    if (finding) throw finding;
    return manifest;
  }

  private withoutManifest(): Finding {
    const { inquiry, lastLine, firstIds } = this;
    if (!lastLine) return notAnExport('it is empty.');
    const { number, text, isUnfinished, flaw } = lastLine;
    if (firstIds.size === 0 && !(isUnfinished && EVENT_START.test(text)))
      return notAnExport(
        `line ${inquiry!.line.number} ${inquiry!.line.flaw ?? 'is neither an event nor a manifest'}.`,
      );

    const isOnlyLastLineAmiss = !inquiry || (inquiry.line === lastLine && isUnfinished);
    if (inquiry && flaw === 'is longer than any event') return inquiry.conclude();
    if (firstIds.size === 1 && !firstIds.has(WORKSPACE_STREAM) && eventOf(text) && !isUnfinished) {
      const why =
        'it holds events of one session and no manifest. It is either not a Turnlog export (a replay is none) or cut off.';
      return new Finding('cut_off', why, { line: number });
    }
    if (isOnlyLastLineAmiss)
      return cutOff(`it ends ${inquiry ? 'within' : 'after'} line ${number}, with no manifest.`, number);
    const finding = inquiry.conclude();
    finding.message += ' The file has no manifest either, so it may be cut off.';
    return finding;
  }
}

function cutOff(how: string, line: number): Finding {
  return new Finding('cut_off', `the file is cut off: ${how}`, { line });
}
