import { setTimeout as sleep } from 'node:timers/promises';
import type { Agent } from './agent.js';

const SCRIPT_PREFIX = 'GATE-SPEC ';
const MAX_DELTAS = 64;
const CHARACTERS_PER_TOKEN = 4;
const MAX_DELAY_MS = 2 ** 31 - 1;

interface Script {
  readonly final: string;
  readonly finalDelayMs: number;
}

function scriptOf(message: string): Script {
  if (!message.startsWith(SCRIPT_PREFIX)) return { final: message, finalDelayMs: 0 };
  const { steps = [], final = '', finalDelayMs = 0 } = JSON.parse(message.slice(SCRIPT_PREFIX.length));
  if (!Array.isArray(steps) || steps.length > 0) throw new Error('GATE-SPEC steps must be an empty array.');
  if (typeof final !== 'string') throw new Error('GATE-SPEC final must be a string.');
  if (!(typeof finalDelayMs === 'number' && finalDelayMs >= 0 && finalDelayMs <= MAX_DELAY_MS)) {
    throw new Error(`GATE-SPEC finalDelayMs must be a number from 0 to ${MAX_DELAY_MS}.`);
  }
  return { final, finalDelayMs };
}

/** A word at a time, or several where the text is long. */
function deltasOf(text: string): string[] {
  const words = text.split(/(?<=\s)(?=\S)/);
  const size = Math.ceil(words.length / MAX_DELTAS);
  return Array.from({ length: Math.ceil(words.length / size) }, (_, index) =>
    words.slice(index * size, (index + 1) * size).join(''),
  );
}

const tokensIn = (text: string): number => Math.ceil(text.length / CHARACTERS_PER_TOKEN);

/** For development and tests: echoes a message, or follows the script that it holds. It runs no real tool. */
export const fakeAgent: Agent = {
  async runTurn({ message, signal, emit }) {
    const { final, finalDelayMs } = scriptOf(message);
    if (finalDelayMs > 0) await sleep(finalDelayMs, undefined, { signal }).catch(() => {});

    let said = '';
    for (const text of deltasOf(final)) {
      if (signal.aborted) break;
      await emit('assistant_delta', { text });
      said += text;
    }
    if (!signal.aborted) await emit('assistant', { text: final });
    return {
      usage: {
        model: 'fake',
        input_tokens: tokensIn(message),
        output_tokens: tokensIn(said),
        cached_tokens: 0,
      },
    };
  },
};
