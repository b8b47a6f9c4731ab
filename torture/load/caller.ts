import { eventually } from '../patience.js';
import type { Random } from '../random.js';
import type { RunRecord } from '../record.js';
import type { Node, Site } from '../site/site.js';

export interface Call {
  method?: 'POST';
  path: string;
  body?: string;
  headers?: Record<string, string>;
}

export interface Answer {
  status: number;
  text: string;
}

/** Shorter than a long freeze, so that a retry on one node races the first attempt on the other. */
const FIRST_TIMEOUT_MS = 1500;

/** HTTP to any node. It has none of the SDK's retries, so that each attempt is on record. */
export class Caller {
  /** Doubles while calls time out, so that a slow machine still gets its answers. */
  private timeoutMs = FIRST_TIMEOUT_MS;

  constructor(
    private readonly site: Site,
    private readonly random: Random,
    private readonly record: RunRecord,
  ) {}

  fetch(
    { method, path, body, headers }: Call,
    signal: AbortSignal,
    node = this.random.pick(this.site.nodes),
  ) {
    const authorization = `Bearer ${this.site.key}`;
    const type = body && { 'content-type': 'application/json' };
    return fetch(node.relay.url + path, {
      method,
      body,
      signal,
      headers: { authorization, ...type, ...headers },
    });
  }

  /** Undefined if the call is left in doubt: no answer, or a 5xx. */
  async attempt(call: Call, node?: Node): Promise<Answer | undefined> {
    const signal = AbortSignal.timeout(this.timeoutMs);
    const answer = await this.fetch(call, signal, node)
      .then(async (response) => ({ status: response.status, text: await response.text() }))
      .catch(() => undefined);
    this.timeoutMs = signal.aborted ? Math.min(2 * this.timeoutMs, 30_000) : FIRST_TIMEOUT_MS;
    if (!answer || answer.status >= 500) return undefined;

    const { status, text } = answer;
    const isFairRefusal = status === 429 || (status === 409 && !text.includes('IDEMPOTENCY_CONFLICT'));
    if (status >= 300 && !isFairRefusal)
      this.record.surprises.push(`${call.path} answered ${status} ${text}`);
    return answer;
  }

  /** Tries until there is an answer. */
  async insist(call: Call, onAttempt = () => {}) {
    let answer: Answer | undefined;
    const isAnswered = async () => (onAttempt(), (answer = await this.attempt(call)));
    const isExcused = () => [...this.site.activeFaults].some(({ isHarmless }) => !isHarmless);
    if (!(await eventually(isAnswered, 250, isExcused)))
      this.record.stuck.push(`${call.path} got no answer.`);
    return answer;
  }

  /** The body of a GET, if one attempt gives it. */
  async read(path: string) {
    const answer = await this.attempt({ path });
    return answer?.status === 200 ? JSON.parse(answer.text) : undefined;
  }
}
