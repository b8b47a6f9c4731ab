import { setTimeout as sleep } from 'node:timers/promises';
import { EventStream } from '../../apps/server/test/support/event-stream.js';
import type { Reading, RunRecord } from '../record.js';
import type { Caller } from './caller.js';

/** Follows a session as an `EventSource` would. It never drops a repeat, and never leaves a stream that is silent. */
export async function follow(caller: Caller, reading: Reading, record: RunRecord, signal: AbortSignal) {
  const path = `/v1/sessions/${reading.sessionId}/events`;
  for (; !signal.aborted; await sleep(500)) {
    const headers = { accept: 'text/event-stream', 'last-event-id': reading.frames.at(-1)?.id ?? '0' };
    try {
      const response = await caller.fetch({ path, headers }, AbortSignal.any([signal]));
      if (response.status === 204) return;
      if (response.status !== 200) {
        const refusal = `A stream of ${path} answered ${response.status} ${await response.text()}`;
        if (response.status < 500 && response.status !== 429) return void record.surprises.push(refusal);
        continue;
      }
      reading.connections++;
      for (const stream = new EventStream(response); ;) reading.frames.push(...(await stream.take(1)));
    } catch {
      // The stream has ended or was cut.
    }
  }
}
