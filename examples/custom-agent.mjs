// An agent that keeps a list of notes for each session. With "turnlog serve --no-worker" running:
//   TURNLOG_KEY=$(cat .turnlog/owner.key) node examples/custom-agent.mjs
//   npx turnlog send "buy milk"
import { runWorker } from 'turnlog/worker';

await runWorker({
  agent: {
    open: ({ checkpoint }) => JSON.parse(checkpoint?.state ?? '[]'),

    async runTurn({ message, emit, requestPermission }, notes) {
      if (message !== 'clear') notes.push(message);
      else {
        const { action } = await requestPermission({ tool: 'ClearNotes', input: { count: notes.length } });
        if (action === 'allow') notes.length = 0;
      }
      await emit('assistant', { text: `Notes: ${notes.join(', ') || 'none'}` });
    },

    checkpoint: (notes) => JSON.stringify(notes),
  },
  onConnected: () => console.log('Worker connected.'),
});
