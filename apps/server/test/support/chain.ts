/** The chain as an outsider checks it. It shares no code with the product, so the two cannot be wrong together. */
import { createHash } from 'node:crypto';

const LINE = /^(.*?),"hash":"([0-9a-f]{64})","payload":(\{.*\})\}$/s;

const sha256 = (text: string) => createHash('sha256').update(text, 'utf8').digest('hex');

export function splitLine(line: string) {
  const match = LINE.exec(line);
  if (!match) throw new Error(`Not an event line: ${line.slice(0, 500)}`);
  return { head: match[1]!, hash: match[2]!, payload: match[3]! };
}

/** `lines` is a whole stream: seqs from 1 with no gap, time that never goes back, each hash over the last. */
export function* flawsInChain(lines: string[]) {
  let previous = { seq: 0, hash: '', createdAt: '' };
  for (const line of lines) {
    const { head, hash, payload } = splitLine(line);
    const { seq, createdAt } = JSON.parse(line);
    if (seq !== previous.seq + 1) yield `seq ${seq} follows seq ${previous.seq}.`;
    if (hash !== sha256(previous.hash + head + sha256(payload))) yield `the hash of seq ${seq} is wrong.`;
    if (createdAt < previous.createdAt) yield `time goes back at seq ${seq}.`;
    previous = { seq, hash, createdAt };
  }
}

export function expectIntactChain(lines: string[]) {
  expect(lines.length).toBeGreaterThan(0);
  expect([...flawsInChain(lines)]).toEqual([]);
}
