import type { Agent } from '../agent.js';
import type { AcpOptions } from './acp-agent.js';

export type { AcpOptions };

/** Runs a program that speaks the Agent Client Protocol. The protocol's SDK is loaded only when this is called. */
export async function acpAgent(options: AcpOptions): Promise<Agent> {
  const { createAcpAgent } = await import('./acp-agent.js');
  return createAcpAgent(options);
}
