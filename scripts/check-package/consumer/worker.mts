// Each expected error is missing if a type has decayed to `any`.
import { acpAgent, type Agent, runWorker } from 'turnlog/worker';

const agent: Agent<string[]> = {
  open: () => [],
  async runTurn({ message, emit, requestPermission }, heard) {
    await emit('assistant', { text: `That makes ${heard.push(message)}.` });
    const { action } = await requestPermission({ tool: 'Bash', input: {} });
    // @ts-expect-error No resolution has this action.
    if (action === 'maybe') heard.pop();
  },
};
await runWorker({ agent });
await runWorker({ agent: await acpAgent({ command: 'agent --acp', key: 'key' }) });

// @ts-expect-error An agent needs `runTurn`.
await runWorker({ agent: {} });
