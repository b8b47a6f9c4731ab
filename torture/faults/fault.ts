export interface Fault {
  kind: string;
  /** What it befalls. A target has one fault at a time, and faults of different targets overlap. */
  target: string;
  /** It excuses no call that goes unanswered. */
  isHarmless?: boolean;
  /** Does the harm, lets it last, and takes its cause away. */
  run(last: () => Promise<void>): Promise<unknown>;
}
