import { addAbortListener } from 'node:events';
import { mkdirSync, statSync } from 'node:fs';
import * as acp from '@agentclientprotocol/sdk/unstable';
import { type AgentSession, type AgentTurn, OutcomeUnknown } from '../agent.js';
import { OWNER_ONLY } from '../folder/tree.js';
import { GAVE_UP, withinGrace } from '../patience.js';
import type { Launch, Place } from './agent-process.js';
import { type Offers, readInitialized, readNewSession, readPrompted } from './answers.js';
import { CostMeter } from './cost-meter.js';
import { retell } from './history.js';
import { Link } from './link.js';
import { selectModel } from './model.js';
import type { Saved } from './saved-state.js';
import { TurnRecorder } from './turn-recorder.js';
import { TurnUsage } from './turn-usage.js';

/** Less than the worker's own grace, so that the files of an agent that had to be killed still get a checkpoint. */
const CANCEL_MS = 3000;

/** The agent's own session, carried across its processes and across workers. */
export class Conversation {
  private link: Link | undefined;
  /** Of the folder that the agent's process was started in. */
  private workspaceInode: bigint | undefined;
  private known: Saved['known'];
  /** The log up to this seq is what a new session of the agent must be told. */
  private historyEnd: number | undefined;
  private readonly meter: CostMeter;
  /** Until a process has answered once, nobody knows whether it reports costs. */
  private hasAnswered = false;
  private model = '';

  constructor(
    private readonly launch: Launch,
    private readonly place: Place,
    private readonly session: AgentSession,
    saved: Saved | undefined,
  ) {
    const own = saved?.profileId === session.profileId ? saved : undefined;
    this.known = own?.known;
    this.meter = new CostMeter(BigInt(own?.picodollars ?? 0), own?.beginsAtZero ?? false);
    this.historyEnd = session.checkpoint?.seq;
    session.signal.addEventListener('abort', () => void this.stop());
  }

  save(): Omit<Saved, 'isStillToClone'> {
    const { total, beginsAtZero } = this.meter;
    return { profileId: this.session.profileId, known: this.known, picodollars: String(total), beginsAtZero };
  }

  async stop(): Promise<void> {
    await this.link?.stop();
  }

  /** Starts the agent, unless it is running. */
  async connect(signal: AbortSignal): Promise<Link> {
    const { workspace, home } = this.place;
    // An agent can delete its folders, and its process then stays in one that is gone.
    for (const folder of [workspace, home]) mkdirSync(folder, { recursive: true, mode: OWNER_ONLY });
    const { ino } = statSync(workspace, { bigint: true });
    if (this.link?.isUp && ino === this.workspaceInode) return this.link;
    await this.stop();
    signal.throwIfAborted();
    this.workspaceInode = ino;
    this.hasAnswered = false;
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
    const retelling = await this.catchUp(turn);
    turn.signal.throwIfAborted();
    this.known = { sessionId: link.sessionId!, workspace: this.place.workspace };
    this.historyEnd = Number.MAX_SAFE_INTEGER;

    let stopReason: string | undefined;
    try {
      stopReason = await this.exchange(link, turn, [...retelling, turn.message]);
    } finally {
      link.listener = undefined;
      // An agent may drop a prompt that failed, and does drop one that it refused.
      if (retelling.length > 0 && (stopReason === undefined || stopReason === 'refusal')) await this.forget();
    }
    // What it had saved of this turn cannot be told, and the log has it all.
    if (stopReason === undefined) return this.forget();
    if (stopReason !== 'end_turn') throw new Error(`The agent stopped early: ${stopReason}.`);
  }

  /** The next turn goes to a new session, which is told the conversation from the log. */
  private forget(): Promise<void> {
    this.known = undefined;
    return this.stop();
  }

  /** Gives the stop reason, or nothing if the agent did not answer a cancel. */
  private async exchange(link: Link, turn: AgentTurn, texts: string[]): Promise<string | undefined> {
    const sessionId = link.sessionId!;
    const usage = new TurnUsage(turn, this.meter, this.model);
    const recorder = (link.listener = new TurnRecorder(turn, usage));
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
        link.listener = usage;
        recorder.finish();
      });

    if (typeof answer === 'symbol') return undefined;
    const { stopReason, usage: tokens } = readPrompted(answer);
    if (!this.hasAnswered || this.meter.total > 0n) await usage.waitForCost();
    this.hasAnswered = true;
    if (tokens) usage.countTokens(tokens);
    return stopReason;
  }

  private async enter(link: Link): Promise<void> {
    const { protocolVersion, agentCapabilities, agentInfo } = readInitialized(
      await link.agent.request('initialize', {
        protocolVersion: acp.PROTOCOL_VERSION,
        clientCapabilities: {},
      }),
    );
    if (protocolVersion !== acp.PROTOCOL_VERSION)
      throw new Error(`It speaks version ${protocolVersion} of the protocol, not ${acp.PROTOCOL_VERSION}.`);

    const { configOptions } = (await this.reopen(link, agentCapabilities)) ?? (await this.begin(link));
    const { model, profileId } = this.session;
    this.model = (await selectModel(link, configOptions, model)) || model || agentInfo?.name || profileId;
  }

  private async begin(link: Link): Promise<acp.NewSessionResponse> {
    const begun = await link.agent.request('session/new', { cwd: this.place.workspace, mcpServers: [] });
    link.sessionId = readNewSession(begun).sessionId;
    this.known = undefined;
    this.meter.noteNewSession();
    return begun;
  }

  /**
   * Agents file sessions by folder, and some answer for one that they cannot find with an empty one. So a resume,
   * which shows nothing, is trusted only in the same folder, and a load only if it replays something.
   */
  private async reopen(link: Link, offers: Offers = {}): Promise<acp.LoadSessionResponse | undefined> {
    if (!this.known) return undefined;
    const { sessionId } = this.known;
    const request: acp.LoadSessionRequest = { sessionId, cwd: this.place.workspace, mcpServers: [] };
    let hasReplayed = false;
    let cost: acp.Cost | undefined;
    link.sessionId = sessionId;
    link.listener = {
      update: (update) => {
        hasReplayed ||= /^(user|agent)_message/.test(update.sessionUpdate);
        if (update.sessionUpdate === 'usage_update') cost = update.cost ?? cost;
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
      this.meter.noteRestart(cost);
    }
  }

  /** What goes before the message, if the agent's session is newer than the conversation. */
  private async catchUp(turn: AgentTurn): Promise<string[]> {
    if (this.known || this.historyEnd === undefined) return [];
    const retold = await retell(this.session, this.historyEnd, turn.turnId);
    if (!retold) return [];
    await turn.emit('context_restored', { from: 'log', cut: retold.isCut });
    return [retold.text];
  }
}
