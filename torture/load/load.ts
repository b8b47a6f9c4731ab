import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { eventually } from '../patience.js';
import { Random } from '../random.js';
import type { RunRecord } from '../record.js';
import type { Site } from '../site/site.js';
import { Client } from './client.js';
import {
  append,
  control,
  type Intent,
  interrupt,
  openSession,
  sendMessage,
  startSession,
} from './intents.js';
import { attendTo, seeThrough } from './person.js';
import { follow } from './reader.js';

const CLIENTS = 4;
/** So few that clients and workers race for one stream, through both nodes. */
const SESSIONS_IN_USE = 6;
const WRITES_IN_A_CALM = 20;

const scriptBy = (random: Random) => ({ steps: random.between(1, 12), asks: random.oneIn(4) });

/** Clients that work on the newest sessions, and a reader for every session. */
export class Load {
  private inUse: string[] = [];
  private isEnding = false;
  private readonly interrupted = new Set<string>();
  private readonly acknowledgedSeqs = new Map<string, number>();
  private readonly reading = new AbortController();
  private readonly clients: Promise<void>[];

  constructor(
    private readonly site: Site,
    private readonly seed: number,
    private readonly record: RunRecord,
  ) {
    this.clients = Array.from({ length: CLIENTS }, (_, index) => this.run(this.newClient(`client-${index}`)));
  }

  /** Whether more writes are acknowledged, and another turn begins. */
  goesOn() {
    const acknowledged = () => this.record.writes.filter(({ outcome }) => outcome === 'acknowledged').length;
    const turnBytes = () => statSync(this.site.turnsFile).size;
    const [writesBefore, bytesBefore] = [acknowledged(), turnBytes()];
    return eventually(() => acknowledged() >= writesBefore + WRITES_IN_A_CALM && turnBytes() > bytesBefore);
  }

  /** Ends the load, takes every session through one more turn, and lets the readers catch up. */
  async finish() {
    const { readers, stuck } = this.record;
    this.isEnding = true;
    await Promise.all(this.clients);

    const client = this.newClient('last');
    // The list also has the sessions whose creation was never acknowledged.
    const list = await client.caller.insist({ path: '/projects/default/sessions' });
    const seeOne = async ({ id }) => {
      const complaint = stuck.length === 0 && (await seeThrough(client, id));
      if (complaint) stuck.push(complaint);
    };
    await pMap(list?.status === 200 ? JSON.parse(list.text) : [], seeOne, { concurrency: 8 });

    const lastSeqs = new Map(this.record.reads.map(({ sessionId, lastSeq }) => [sessionId, lastSeq]));
    for (const reader of readers) reader.dueSeq = lastSeqs.get(reader.sessionId) ?? 1;
    await eventually(() => readers.every(({ frames, dueSeq }) => Number(frames.at(-1)?.id) >= dueSeq));
    this.reading.abort();
  }

  private newClient(name: string) {
    return new Client(this.site, new Random(this.seed, name), this.record, this.acknowledgedSeqs);
  }

  private async run(client: Client) {
    while (!this.isEnding) {
      await this.act(client);
      await sleep(client.random.between(0, 100));
    }
  }

  private async act(client: Client) {
    const { random } = client;
    const write = (intent: Intent) => client.write(intent, random.oneIn(5));
    if (this.inUse.length < SESSIONS_IN_USE || random.oneIn(150)) {
      const { sessionId } = (await write(random.oneIn(3) ? openSession() : startSession(scriptBy(random))))
        .place;
      return sessionId && this.adopt(sessionId);
    }

    const id = random.pick(this.inUse);
    const percent = random.between(1, 100);
    if (percent <= 30) return write(append(id, 1, random.oneIn(50) ? 100_000 : 20));
    if (percent <= 45) return write(append(id, random.between(2, 20), 20));
    if (percent <= 50) return client.repeat();
    if (percent <= 52) return client.list();

    const session = await client.look(id);
    if (!session) return;
    if (session.admission_state === 'closed') return (this.inUse = this.inUse.filter((each) => each !== id));
    if (percent <= 66 && session.queued_turn_count < 2) return write(sendMessage(id, scriptBy(random)));
    if (percent <= 95 || session.admission_state !== 'active') return attendTo(client, session);
    if (percent <= 97)
      return write(
        control(session, random.pick(['pause', 'pause', 'pause', 'terminate', 'terminate', 'close'])),
      );
    if (session.status !== 'running') return;
    const intent = interrupt(id, session.current_turn_id);
    if (this.interrupted.has(intent.mark)) return;
    this.interrupted.add(intent.mark);
    return write(intent);
  }

  /** The oldest session is left as it is, so that no later write wakes one that is stuck. */
  private adopt(sessionId: string) {
    this.inUse = [...this.inUse, sessionId].slice(-SESSIONS_IN_USE);
    const reading = { sessionId, frames: [], connections: 0, dueSeq: 0 };
    const { caller } = this.newClient(`reader-${this.record.readers.push(reading)}`);
    void follow(caller, reading, this.record, this.reading.signal);
  }
}
