import { setMaxListeners } from 'node:events';
import type { TurnEnding } from '@turnlog/sdk';
import { type AgentCheckpoint, OutcomeUnknown } from './agent.js';
import { isRefusal, isSessionGone, reasonOf } from './failures.js';
import type { LeaseLine } from './lease-line.js';
import type { OpenAgent } from './open-agent.js';
import { GAVE_UP } from './patience.js';
import { TurnOutput } from './turn-output.js';
import { type Holder, inTurnSpan } from './turn-span.js';

/** One turn, from its start to the ending that the server stores. */
export class TurnRun {
  hasStarted = false;
  /** False once the agent's state may be other than its checkpoint says. It then runs no further turn. */
  isAgentSound = true;
  private readonly stop = new AbortController();
  /** Unlike `stop`, it does not abort when the agent merely returns. */
  private readonly interrupted = new AbortController();

  constructor(
    readonly turnId: string,
    private readonly line: LeaseLine,
    private readonly agent: OpenAgent,
    /** At first the checkpoint before this turn. */
    public committed: AgentCheckpoint,
  ) {
    setMaxListeners(0, this.stop.signal);
  }

  interrupt(): void {
    this.interrupted.abort();
    this.stop.abort();
  }

  async run(holder: Holder): Promise<void> {
    const message = await this.line.startTurn(this.turnId);
    if (message === null) return;
    this.hasStarted = true;
    await inTurnSpan(holder, this.turnId, async () =>
      this.end(await this.withCheckpoint(await this.runAgent(message))),
    );
  }

  private async runAgent(message: string): Promise<TurnEnding> {
    const output = new TurnOutput(this.line, this.turnId, this.stop);
    const ending = await this.outcomeOf(message, output).finally(() => {
      // Also ends the wait for any request that the agent left open.
      this.stop.abort();
      return output.close();
    });
    this.line.signal.throwIfAborted();
    if (!output.failure) return ending;
    if (isSessionGone(output.failure.cause)) throw output.failure.cause;
    // Unless the write was refused it may have been stored, and only a new lease numbers writes afresh.
    this.isAgentSound &&= isRefusal(output.failure.cause);
    const reason = reasonOf(output.failure.cause, "The agent's output was not stored: ");
    return { ...ending, status: 'failed', reason };
  }

  private async outcomeOf(message: string, { writers }: TurnOutput): Promise<TurnEnding> {
    const { signal } = this.stop;
    // For a stop that it ordered, the server puts its own reason.
    const interrupted = { status: 'interrupted', reason: 'worker_shutdown' } as const;
    if (signal.aborted) return interrupted;
    try {
      const { sessionId } = this.agent.session;
      const result = await this.agent.runTurn({
        sessionId,
        turnId: this.turnId,
        message,
        signal,
        ...writers,
      });
      if (result !== GAVE_UP)
        return { ...(signal.aborted ? interrupted : { status: 'completed' }), usage: result?.usage };
      this.isAgentSound = false;
      return interrupted;
    } catch (error) {
      if (error instanceof OutcomeUnknown) throw error;
      return signal.aborted ? interrupted : { status: 'failed', reason: reasonOf(error) };
    }
  }

  private async withCheckpoint(ending: TurnEnding): Promise<TurnEnding> {
    if (!this.isAgentSound)
      return this.withoutCheckpoint(
        ending,
        ending.status === 'failed' ? ending.reason! : 'The agent did not stop in time.',
      );
    try {
      const { state = this.committed.state, manifest = this.committed.manifest } =
        await this.agent.checkpoint(this.interrupted.signal);
      return { ...ending, checkpoint_state: state, checkpoint_manifest: manifest };
    } catch (error) {
      const reason = reasonOf(error, 'No checkpoint could be taken: ');
      return this.withoutCheckpoint({ ...ending, status: 'failed', reason }, reason);
    }
  }

  /** Repeats the checkpoint before, and says why, if the agent then lacks something. */
  private withoutCheckpoint(ending: TurnEnding, cause: string): TurnEnding {
    this.isAgentSound = false;
    return {
      ...ending,
      checkpoint_state: this.committed.state,
      checkpoint_manifest: this.committed.manifest,
      checkpoint_failure: this.agent.keepsState ? cause : undefined,
    };
  }

  /** Gives the ending that was stored. */
  private async end(ending: TurnEnding): Promise<TurnEnding> {
    try {
      await this.line.endTurn(this.turnId, ending);
      this.committed = { state: ending.checkpoint_state, manifest: ending.checkpoint_manifest };
      return ending;
    } catch (error) {
      if (isSessionGone(error)) throw error;
      // Bad usage, say. The turn can end without anything that came from the agent.
      const reason = reasonOf(error, "The turn's ending was not stored: ");
      const bare = this.withoutCheckpoint({ status: 'failed', reason }, reason);
      await this.line.endTurn(this.turnId, bare);
      return bare;
    }
  }
}
