import { EventEmitter, once } from 'node:events';
import type { SessionUpdate } from '@agentclientprotocol/sdk/unstable';
import type { AgentTurn } from '../agent.js';
import type { Tokens } from './answers.js';
import type { CostMeter } from './cost-meter.js';
import type { Listener } from './link.js';

const LATE_COST_MS = 150;
const NO_TOKENS: Tokens = { input_tokens: 0, output_tokens: 0, cached_tokens: 0 };

/** Reports what one turn has cost. */
export class TurnUsage implements Listener {
  private hasCost = false;
  private readonly costs = new EventEmitter();

  constructor(
    private readonly turn: AgentTurn,
    private readonly meter: CostMeter,
    private readonly model: string,
  ) {}

  update(update: SessionUpdate): void {
    const spent = update.sessionUpdate === 'usage_update' && this.meter.read(update.cost);
    if (!spent) return;
    // A total that is only repeated says nothing of this turn.
    if (spent.usd !== '0') {
      this.hasCost = true;
      this.report(NO_TOKENS, spent.usd);
      this.costs.emit('cost');
    }
    if (!spent.isExact) this.report(NO_TOKENS, null);
  }

  /** Some agents give the cost just after their answer. */
  async waitForCost(): Promise<void> {
    if (this.hasCost) return;
    await once(this.costs, 'cost', { signal: AbortSignal.timeout(LATE_COST_MS) }).catch(() => {});
  }

  /** The server must not price tokens that the agent's total has paid for, or will when it next rises. */
  countTokens(tokens: Tokens): void {
    if (this.hasCost) this.report(tokens, '0');
    else this.report(tokens, this.meter.total > 0n ? null : undefined);
  }

  private report(tokens: Tokens, cost_usd: string | null | undefined): void {
    void this.turn.reportUsage({ model: this.model, ...tokens, cost_usd });
  }
}
