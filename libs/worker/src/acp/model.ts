import type { SessionConfigOption } from '@agentclientprotocol/sdk/unstable';
import type { Link } from './link.js';

/** Selects the wanted model if the agent offers it. Gives the model in use, if the agent tells. */
export async function selectModel(
  link: Link,
  options: SessionConfigOption[] | null | undefined,
  wanted: string | null,
): Promise<string | undefined> {
  const option = options?.find(({ category, id }) => category === 'model' || id === 'model');
  if (option?.type !== 'select') return undefined;
  const choice = option.options
    .flatMap((each) => ('options' in each ? each.options : [each]))
    .find(({ value, name }) => value === wanted || name === wanted);
  if (!choice) return option.currentValue;
  if (choice.value !== option.currentValue) {
    const request = { sessionId: link.sessionId!, configId: option.id, value: choice.value };
    await link.agent.request('session/set_config_option', request);
  }
  return wanted!;
}
