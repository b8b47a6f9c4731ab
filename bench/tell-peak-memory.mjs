// Preloaded into a command, whose peak memory nobody can read once it has exited. Tells it on descriptor 3.
import { writeSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';
import { peakMegabytesOf } from './memory.mjs';

if (isMainThread) process.on('exit', () => writeSync(3, String(peakMegabytesOf(process) ?? '')));
