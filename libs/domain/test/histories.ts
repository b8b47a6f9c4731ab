import {
  claim,
  close,
  create,
  end,
  expire,
  failStart,
  pause,
  release,
  resume,
  running,
  send,
  terminate,
  tick,
} from './commands.js';
import { wait } from './given.js';

/** Turn 1 has completed with a checkpoint, and its worker still holds lease 1. */
export const betweenTurns = [...running(), end('1')];

const paused = [...betweenTurns, release(), pause()];

/** A way into each admission state. Turn 1 has started in all, and the passing ones are held open. */
export const inState = {
  active: running(),
  pausing: [...running(), pause()],
  paused,
  resuming: [...paused, resume()],
  stopping: [...running(), terminate()],
  stopped: [...betweenTurns, release(), terminate()],
  recovery_required: [...running(), expire()],
  closing: [...running(), close()],
  closed: [...betweenTurns, release(), close()],
};

/** Workers claim the session and fail, from this epoch on. Each waits out the backoff of the one before. */
export const failedStarts = (count: number, firstEpoch = 1, code?: Parameters<typeof failStart>[1]) =>
  Array.from({ length: count }, (_, index) => [
    wait(60),
    tick(),
    claim(),
    failStart(firstEpoch + index, code),
  ]).flat();

export const cannotStart = [create(), send(), ...failedStarts(3)];
export const cannotRestore = [...inState.resuming, ...failedStarts(3, 2, 'RESTORE_FAILED')];
