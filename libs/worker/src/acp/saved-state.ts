import { z } from 'zod';
import type { AgentSession } from '../agent.js';

const SAVED = z.object({
  profileId: z.string(),
  /** The agent's session that holds the conversation so far, and the folder that it last ran in. */
  known: z.object({ sessionId: z.string(), workspace: z.string() }).optional(),
  picodollars: z.string().regex(/^\d+$/),
  beginsAtZero: z.boolean(),
  isStillToClone: z.boolean(),
});

/** The `state` of an ACP agent's checkpoint. */
export type Saved = z.infer<typeof SAVED>;

/** Nothing if the checkpoint is another kind of agent's, which may keep any state. */
export function savedIn({ checkpoint }: AgentSession): Saved | undefined {
  try {
    return SAVED.parse(JSON.parse(checkpoint?.state ?? ''));
  } catch {
    return undefined;
  }
}
