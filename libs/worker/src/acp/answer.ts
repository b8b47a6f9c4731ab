import { z } from 'zod';

/** A report adds two counts, and stays within the server's limit. */
const COUNT = z.int().min(0).max(500_000_000);

const TOKENS = z
  .object({
    inputTokens: COUNT,
    outputTokens: COUNT,
    thoughtTokens: COUNT.nullish(),
    cachedReadTokens: COUNT.nullish(),
    cachedWriteTokens: COUNT.nullish(),
  })
  // The protocol's total is the sum of all these kinds, so none is part of another.
  .transform((usage) => ({
    input_tokens: usage.inputTokens + (usage.cachedWriteTokens ?? 0),
    output_tokens: usage.outputTokens + (usage.thoughtTokens ?? 0),
    cached_tokens: usage.cachedReadTokens ?? 0,
  }));

const ANSWER = z.object({ stopReason: z.string(), usage: TOKENS.optional().catch(undefined) });

export type Tokens = z.infer<typeof TOKENS>;

/** The protocol's SDK checks no answer to a prompt. Usage that is not valid counts as not reported. */
export function readAnswer(answer: unknown): z.infer<typeof ANSWER> {
  const { data } = ANSWER.safeParse(answer);
  if (!data) throw new Error("The agent's answer to the prompt is not valid: it has no stopReason.");
  return data;
}
