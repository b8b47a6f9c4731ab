import type { AgentSession, AgentTurn } from '../agent.js';
import { reasonOf } from '../failures.js';
import type { SessionFolder } from '../folder/session-folder.js';

/** What the server queues for a repository bootstrap. */
const CLONE_MESSAGE = "Clone the project's repository.";

/** A person writes a technical session's first turn if the bootstrap had nothing to clone. */
export function isCloneTurn({ technical }: AgentSession, turnId: string, message: unknown): boolean {
  return technical && turnId === '1' && message === CLONE_MESSAGE;
}

/** Clones the session's repository as a tool call of this turn, which fails if git does. */
export async function recordClone(turn: AgentTurn, folder: SessionFolder, repository: object): Promise<void> {
  const id = `clone-${turn.turnId}`;
  await turn.emit('tool_use', { id, name: 'git_clone', input: repository });
  try {
    const { commit } = await folder.clone(turn.signal);
    const text = commit ? `Cloned at commit ${commit}.` : 'Cloned an empty repository.';
    await turn.emit('tool_result', { tool_use_id: id, is_error: false, text, commit });
  } catch (error) {
    await turn.emit('tool_result', { tool_use_id: id, is_error: true, text: reasonOf(error) });
    throw error;
  }
}
