/** The protocol's SDK checks none of an agent's answers. */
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

export type Tokens = z.infer<typeof TOKENS>;

/** What is optional and not valid counts as left out. */
const optional = <Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> =>
  schema.optional().catch(undefined);

const INITIALIZED = z.object({
  protocolVersion: z.number(),
  agentCapabilities: optional(
    z.object({
      loadSession: z.unknown().optional(),
      sessionCapabilities: optional(z.object({ resume: z.unknown().optional() })),
    }),
  ),
  // It may stand in for the model in a usage report, which the server would refuse for a blank or long one.
  agentInfo: optional(z.object({ name: z.string().regex(/\S/).max(200) })),
});
const NEW_SESSION = z.object({ sessionId: z.string() });
const PROMPTED = z.object({ stopReason: z.string(), usage: optional(TOKENS) });

export type Offers = z.infer<typeof INITIALIZED>['agentCapabilities'];

function read<Answer>(schema: z.ZodType<Answer>, answer: unknown, subject: string, needed: string): Answer {
  const { data } = schema.safeParse(answer);
  if (!data) throw new Error(`${subject} is not valid: it has no ${needed}.`);
  return data;
}

export function readInitialized(answer: unknown): z.infer<typeof INITIALIZED> {
  return read(INITIALIZED, answer, 'Its answer to initialize', 'protocolVersion');
}

export function readNewSession(answer: unknown): z.infer<typeof NEW_SESSION> {
  return read(NEW_SESSION, answer, 'Its answer to session/new', 'sessionId');
}

export function readPrompted(answer: unknown): z.infer<typeof PROMPTED> {
  return read(PROMPTED, answer, "The agent's answer to the prompt", 'stopReason');
}
