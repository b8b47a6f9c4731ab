// The fake agent with a memory, and with messages that make it do what no script can.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fakeAgent, runWorker } from 'turnlog/worker';

const acts = {
  recall: ({ emit }, { heard }) => emit('assistant', { text: heard.join() }),

  /** Writes all the time, until its request is answered. */
  async count({ emit, requestPermission, signal }) {
    let isAnswered = false;
    requestPermission({ tool: 'Stop', input: {} }).then(
      () => (isAnswered = true),
      () => {},
    );
    let n = 0;
    for (; !isAnswered && !signal.aborted; await sleep(50)) await emit('count', { n: ++n });
    await emit('counted', { n });
  },

  async stall({ emit, signal }) {
    await emit('tool_use', { id: 'a', name: 'Read', input: {} });
    await emit('tool_use', { id: 'b', name: 'Read', input: {} });
    await emit('assistant_delta', { text: 'half a' });
    await once(signal, 'abort');
  },
};

await runWorker({
  agent: {
    open({ sessionId, checkpoint }) {
      const heard = JSON.parse(checkpoint?.state ?? '[]');
      if (heard.includes('poison')) throw new Error('the state is poisoned');
      if (!checkpoint && process.env.CANNOT_START) throw new Error('no model is configured');
      return { sessionId, heard };
    },
    runTurn(turn, state) {
      state.heard.push(turn.message);
      return (acts[turn.message] ?? fakeAgent.runTurn)(turn, state);
    },
    checkpoint: ({ heard }) => JSON.stringify(heard),
    close: ({ sessionId }) => console.log(`closed ${sessionId}`),
  },

  onConnected: () => console.log('Worker connected.'),
});
