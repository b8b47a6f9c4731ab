import { setTimeout as sleep } from 'node:timers/promises';
import type { Question, Resolution } from '@turnlog/sdk';
import type { Agent, AgentTurn } from './agent.js';
import { type Script, scriptOf, type Step } from './gate-spec.js';

const MAX_DELTAS = 64;
const CHARACTERS_PER_TOKEN = 4;

/** A word at a time, or several where the text is long. */
function deltasOf(text: string): string[] {
  const words = text.split(/(?<=\s)(?=\S)/);
  const size = Math.ceil(words.length / MAX_DELTAS);
  return Array.from({ length: Math.ceil(words.length / size) }, (_, index) =>
    words.slice(index * size, (index + 1) * size).join(''),
  );
}

const tokensIn = (text: string): number => Math.ceil(text.length / CHARACTERS_PER_TOKEN);

function answerTo({ question_id: id, prompt, options }: Question, { answers }: Resolution): string {
  const answer = answers!.find(({ question_id }) => question_id === id)!;
  const chosen = options.filter(({ option_id }) => answer.selected_option_ids.includes(option_id));
  return `${prompt} ${[...chosen.map(({ label }) => label), answer.free_text].filter(Boolean).join(', ')}`;
}

function denialOf({ cause, reason }: Resolution): string {
  const why = cause === 'answered' ? reason : cause;
  return why ? `Denied (${why}).` : 'Denied, with no reason given.';
}

function resultOf({ tool, questions }: Step, resolution: Resolution): string {
  if (resolution.action === 'deny') return denialOf(resolution);
  return questions?.map((question) => answerTo(question, resolution)).join('\n') ?? `${tool} was allowed.`;
}

async function runStep(turn: AgentTurn, step: Step, toolUseId: string): Promise<void> {
  const { tool, input, questions } = step;
  await turn.emit('tool_use', { id: toolUseId, name: tool, input });
  const resolution = await (questions
    ? turn.ask({ questions, toolUseId })
    : turn.requestPermission({ tool, input, toolUseId }));
  await turn.emit('tool_result', {
    tool_use_id: toolUseId,
    is_error: resolution.action === 'deny',
    text: resultOf(step, resolution),
  });
}

/** Throws once the turn is stopped. */
async function follow(script: Script, turn: AgentTurn, onSaid: (text: string) => void): Promise<void> {
  const { steps, final, finalDelayMs } = script;
  const { signal, emit, turnId } = turn;
  for (const [index, step] of steps.entries()) await runStep(turn, step, `call-${turnId}-${index + 1}`);
  if (finalDelayMs > 0) await sleep(finalDelayMs, undefined, { signal });
  for (const text of deltasOf(final)) {
    signal.throwIfAborted();
    await emit('assistant_delta', { text });
    onSaid(text);
  }
  await emit('assistant', { text: final });
}

/** For development and tests: echoes a message, or follows the script that it holds. It runs no real tool. */
export const fakeAgent: Agent = {
  async runTurn(turn) {
    let said = '';
    await follow(scriptOf(turn.message), turn, (text) => (said += text)).catch((error: unknown) => {
      if (!turn.signal.aborted) throw error;
    });
    return { usage: { model: 'fake', input_tokens: tokensIn(turn.message), output_tokens: tokensIn(said) } };
  },
};
