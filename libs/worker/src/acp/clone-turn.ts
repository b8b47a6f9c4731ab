import type { AgentTurn } from '../agent.js';
import { reasonOf } from '../failures.js';
import type { SessionFolder } from '../folder/session-folder.js';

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
