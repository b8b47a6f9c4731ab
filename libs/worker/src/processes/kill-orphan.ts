// A program, run by a watchdog once the worker has died.
import { killTree } from './process-tree.js';

killTree(Number(process.argv[2]), process.argv[3]);
