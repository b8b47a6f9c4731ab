// A worker whose agent leaves a trace outside Turnlog each time it begins a turn, as a real tool call would.
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { runWorker } from 'turnlog/worker';

const [turnsFile] = process.argv.slice(2);

await runWorker({
  agent: {
    async runTurn({ sessionId, turnId, message, signal, emit, requestPermission }) {
      appendFileSync(turnsFile, `${JSON.stringify({ sessionId, turnId })}\n`);
      const { steps, asks } = JSON.parse(message);
      for (let n = 1; n <= steps; n++) {
        await emit('step', { n });
        if (asks && n === 1) await requestPermission({ tool: 'Bash', input: {} });
        await sleep(50, undefined, { signal });
      }
      return { usage: { model: 'fake', input_tokens: 1, output_tokens: steps } };
    },
    checkpoint: () => 'state',
  },
  // Short, so that sessions often move from one worker to the other.
  idleSeconds: 1,
  onConnected: () => console.log('Worker connected.'),
});
