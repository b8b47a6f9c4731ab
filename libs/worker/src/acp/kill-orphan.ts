// A program, run by an agent's watchdog once the worker has died.
import { killTree } from './process-tree.js';

killTree(Number(process.argv[2]));
