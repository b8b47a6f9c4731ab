import type { Node } from '../site/site.js';
import type { Fault } from './fault.js';

export function clientLinkFaults({ name, relay }: Node): Fault[] {
  const target = `clients to ${name}`;
  return [
    { kind: 'client link: cut', target, run: async () => relay.cutConnections() },
    {
      kind: 'client link: answers lost',
      target,
      async run(last) {
        relay.losesAnswers = true;
        await last();
        relay.losesAnswers = false;
      },
    },
  ];
}

export function databaseLinkFaults({ name, proxy }: Node, holdsLog: boolean): Fault[] {
  if (!proxy) return [];
  const target = `${name} to PostgreSQL`;
  const lostCommits: Fault = {
    kind: 'database link: commit answers lost',
    target,
    async run(last) {
      proxy.repliesToLose = Infinity;
      await last();
      proxy.repliesToLose = 0;
    },
  };
  return [
    { kind: 'database link: cut', target, run: async () => proxy.cutConnections() },
    {
      kind: 'database link: silent, then cut',
      target,
      async run(last) {
        proxy.freeze();
        await last();
        proxy.thaw();
        proxy.cutConnections();
      },
    },
    ...(holdsLog ? [lostCommits] : []),
  ];
}
