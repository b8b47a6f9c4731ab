import type { Agent, AgentCheckpoint, AgentSession, AgentTurn, TurnResult } from './agent.js';
import { GAVE_UP, withinGrace } from './patience.js';

const MAX_STATE_BYTES = 64 * 1024;
/** Files take longer to upload than an agent to stop. Both must fit in the 30 s that the server waits. */
export const CHECKPOINT_GRACES = 4;

/** An agent with one session open. No wait for it outlasts the signal by more than the grace. */
export class OpenAgent {
  private constructor(
    private readonly agent: Agent,
    private readonly state: unknown,
    readonly session: AgentSession,
    private readonly graceMs: number,
  ) {}

  /** Gives nothing if the session was over long before the agent was ready. */
  static async open(agent: Agent, session: AgentSession, graceMs: number): Promise<OpenAgent | undefined> {
    const opening = (async () => new OpenAgent(agent, await agent.open?.(session), session, graceMs))();
    const opened = await withinGrace(opening, session.signal, graceMs);
    if (opened !== GAVE_UP) return opened;
    opening.then((late) => late.close()).catch(() => {});
    return undefined;
  }

  /** A session that is over waits for no turn: it is `close` that ends what still runs. */
  runTurn(turn: AgentTurn): Promise<TurnResult | void | typeof GAVE_UP> {
    const running = (async () => this.agent.runTurn(turn, this.state))();
    return withinGrace(withinGrace(running, this.session.signal, 0), turn.signal, this.graceMs);
  }

  get keepsState(): boolean {
    return this.agent.checkpoint !== undefined;
  }

  /** Gives nothing if the agent keeps no state. `hurry` aborts when the turn was told to stop. */
  async checkpoint(hurry: AbortSignal): Promise<AgentCheckpoint> {
    const taking = (async () => this.agent.checkpoint?.(this.state, this.session))();
    const taken = await withinGrace(
      withinGrace(taking, this.session.signal, 0),
      hurry,
      this.graceMs * CHECKPOINT_GRACES,
    );
    this.session.signal.throwIfAborted();
    if (taken === GAVE_UP) throw new Error('The agent did not give its state in time.');
    const isWhole = typeof taken === 'object' && taken !== null && ('state' in taken || 'manifest' in taken);
    const { state, manifest } = isWhole ? taken : { state: taken, manifest: undefined };
    if (state === undefined || (typeof state === 'string' && Buffer.byteLength(state) <= MAX_STATE_BYTES))
      return { state, manifest };
    throw new Error(
      typeof state === 'string'
        ? `The state is over the limit of ${MAX_STATE_BYTES} bytes.`
        : 'The state must be a string.',
    );
  }

  async close(): Promise<void> {
    await withinGrace((async () => this.agent.close?.(this.state))(), this.session.signal, this.graceMs);
  }
}
