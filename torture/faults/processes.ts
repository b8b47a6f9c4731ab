import type { Supervised } from '../site/process.js';
import type { Fault } from './fault.js';

export function processFaults(role: 'server' | 'worker', process: Supervised): Fault[] {
  const restart = (signal: NodeJS.Signals): Fault => ({
    kind: `${role}: ${signal}`,
    target: process.name,
    async run() {
      await process.stop(signal);
      await process.start();
    },
  });
  const freeze: Fault = {
    kind: `${role}: SIGSTOP`,
    target: process.name,
    async run(last) {
      process.signal('SIGSTOP');
      await last();
      process.signal('SIGCONT');
    },
  };
  return [restart('SIGKILL'), restart('SIGTERM'), freeze];
}
