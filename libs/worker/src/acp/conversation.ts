import { addAbortListener } from 'node:events';
import * as acp from '@agentclientprotocol/sdk/unstable';
import { z } from 'zod';
import { type AgentSession, type AgentTurn, OutcomeUnknown } from '../agent.js';
import { GAVE_UP, withinGrace } from '../patience.js';
import type { Launch, Place } from './agent-process.js';
import { retell } from './history.js';
import { Link } from './link.js';
import { selectModel } from './model.js';
import { TurnRecorder } from './turn-recorder.js';
import { CostMeter } from './usage.js';

/** Less than the worker's own grace, so that the files of an agent that had to be killed still get a checkpoint. */
const CANCEL_MS = 3000;

const SAVED = z.object({
  profileId: z.string(),
  sessionId: z.string(),
  workspace: z.string(),
  picodollars: z.string().regex(/^\d+$/),
});
type Saved = z.infer<typeof SAVED>;

/** The agent's own session, carried across its processes and across workers. */
export class Conversation {
  private link: Link | undefined;
  /** The agent's session that holds the conversation so far, and the folder that it last ran in. */
  private known: Pick<Saved, 'sessionId' | 'workspace'> | undefined;
  /** The log up to this seq is what a new session of the agent must be told. */
  private historyEnd: number | undefined;
  private meter: CostMeter;
  private model = '';

  constructor(
    private readonly launch: Launch,
    private readonly place: Place,
    private readonly session: AgentSession,
  ) {
    const saved = (this.known = savedIn(session));
    this.meter = new CostMeter(BigInt(saved?.picodollars ?? 0));
    this.historyEnd = session.checkpoint?.seq;
    session.signal.addEventListener('abort', () => void this.stop());
  }

  save(): string {
    const { profileId } = this.session;
    return JSON.stringify({ ...this.known, profileId, picodollars: String(this.meter.total) });
  }

  async stop(): Promise<void> {
    await this.link?.stop();
  }

  /** Starts the agent, unless it is running. */
  async connect(signal: AbortSignal): Promise<Link> {
    if (this.link?.isUp) return this.link;
    await this.stop();
    signal.throwIfAborted();
    const link = (this.link = new Link(this.launch, this.place));
    const stopping = addAbortListener(signal, () => void link.stop());
    try {
      await this.enter(link);
      return link;
    } catch (error) {
      const reason = await link.explain(error, 'while starting');
      await link.stop();
      const diedOfItsState = this.known && link.sessionId && !(error instanceof acp.RequestError);
      if (!diedOfItsState || signal.aborted) throw new Error(reason, { cause: error });
      this.known = undefined;
      return await this.connect(signal);
    } finally {
      stopping[Symbol.dispose]();
    }
  }

  async prompt(turn: AgentTurn): Promise<void> {
    const link = await this.connect(turn.signal);
    const sessionId = link.sessionId!;
    const texts = [...(await this.catchUp(turn)), turn.message];
    turn.signal.throwIfAborted();
    this.known = { sessionId, workspace: this.place.workspace };
    this.historyEnd = Number.MAX_SAFE_INTEGER;

    const recorder = (link.listener = new TurnRecorder(turn, this.meter, this.model));
    const prompt = texts.map((text): acp.ContentBlock => ({ type: 'text', text }));
    const answering = link.agent.request('session/prompt', { sessionId, prompt });
    const cancelling = addAbortListener(
      turn.signal,
      () => void link.agent.notify('session/cancel', { sessionId }).catch(() => {}),
    );
    const answer = await withinGrace(answering, turn.signal, CANCEL_MS)
      .catch(async (error: unknown) => {
        if (turn.signal.aborted && !link.isUp) return GAVE_UP;
        const reason = await link.explain(error, 'in the turn');
        throw error instanceof acp.RequestError ? new Error(reason) : new OutcomeUnknown(reason);
      })
      .finally(() => {
        cancelling[Symbol.dispose]();
        link.listener = undefined;
        recorder.finish();
      });

    if (typeof answer === 'symbol') {
      // What it had saved of this turn cannot be told, and the log has it all.
      this.known = undefined;
      return link.stop();
    }
    if (answer.usage) recorder.countTokens(answer.usage);
    if (answer.stopReason !== 'end_turn') throw new Error(`The agent stopped early: ${answer.stopReason}.`);
  }

  private async enter(link: Link): Promise<void> {
    const { protocolVersion, agentCapabilities, agentInfo } = await link.agent.request('initialize', {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientCapabilities: {},
    });
    if (protocolVersion !== acp.PROTOCOL_VERSION)
      throw new Error(`It speaks version ${protocolVersion} of the protocol, not ${acp.PROTOCOL_VERSION}.`);

    const { configOptions } = (await this.reopen(link, agentCapabilities)) ?? (await this.begin(link));
    const { model, profileId } = this.session;
    this.model = (await selectModel(link, configOptions, model)) || model || agentInfo?.name || profileId;
  }

  private async begin(link: Link): Promise<acp.NewSessionResponse> {
    const begun = await link.agent.request('session/new', { cwd: this.place.workspace, mcpServers: [] });
    link.sessionId = begun.sessionId;
    this.known = undefined;
    this.meter = new CostMeter(0n);
    return begun;
  }

  /**
   * Agents file sessions by folder, and some answer for one that they cannot find with an empty one. So a resume,
   * which shows nothing, is trusted only in the same folder, and a load only if it replays something.
   */
  private async reopen(
    link: Link,
    offers: acp.AgentCapabilities = {},
  ): Promise<acp.LoadSessionResponse | undefined> {
    if (!this.known) return undefined;
    const { sessionId } = this.known;
    const request: acp.LoadSessionRequest = { sessionId, cwd: this.place.workspace, mcpServers: [] };
    let hasReplayed = false;
    link.sessionId = sessionId;
    link.listener = {
      update: (update) => {
        hasReplayed ||= /^(user|agent)_message/.test(update.sessionUpdate);
        if (update.sessionUpdate === 'usage_update') this.meter.noteRestart(update.cost);
      },
    };
    const refused = (error: unknown): undefined => {
      if (!(error instanceof acp.RequestError)) throw error;
      return undefined;
    };
    try {
      if (offers.sessionCapabilities?.resume && this.known.workspace === request.cwd) {
        const resumed = await link.agent.request('session/resume', request).catch(refused);
        if (resumed) return resumed;
      }
      if (!offers.loadSession) return undefined;
      const loaded = await link.agent.request('session/load', request).catch(refused);
      return hasReplayed ? loaded : undefined;
    } finally {
      link.listener = undefined;
    }
  }

  /** What goes before the message, if the agent's session is newer than the conversation. */
  private async catchUp(turn: AgentTurn): Promise<string[]> {
    if (this.known || this.historyEnd === undefined) return [];
    const events = await this.session.readHistory(this.historyEnd);
    const skipped = [turn.turnId, ...(this.session.technical ? ['1'] : [])];
    const retold = retell(events, skipped);
    if (!retold) return [];
    await turn.emit('context_restored', { from: 'log', cut: retold.isCut });
    return [retold.text];
  }
}

/** Nothing if the checkpoint is another profile's, whose agent may keep any state. */
function savedIn({ checkpoint, profileId }: AgentSession): Saved | undefined {
  try {
    const saved = SAVED.parse(JSON.parse(checkpoint?.state ?? ''));
    return saved.profileId === profileId ? saved : undefined;
  } catch {
    return undefined;
  }
}
