import type { NewEvent, Turnlog } from '../src/index.js';

/** Keeps the fake agent's turn running for longer than any test. */
export const SLOW_MESSAGE = 'GATE-SPEC {"id":"slow","steps":[],"final":"late","finalDelayMs":600000}';

export async function all<Item>(items: AsyncIterable<Item>) {
  const collected: Item[] = [];
  for await (const item of items) collected.push(item);
  return collected;
}

export const contentEvent = (type: string, payload = {}): NewEvent => ({
  type,
  actor: { kind: 'agent', id: 'test' },
  payload,
});

/** A session with no turn: `session.created`, then these events. */
export async function sessionWith(client: Turnlog, events: NewEvent[] = [], name?: string) {
  const { id } = await client.projects.sessions.create('default', { kind: 'criativa', name });
  for (let from = 0; from < events.length; from += 1000)
    await client.sessions.events.append(id, events.slice(from, from + 1000));
  return id;
}

export const kill = (client: Turnlog, id: string) =>
  client.projects.sessions.transition('default', id, { status: 'closed_abnormally', reason: 'killed' });

/** Appends JSON text as it is, which no JavaScript value could do for a long number. */
export async function appendText(
  { url, key }: { url: string; key: string },
  id: string,
  type: string,
  payloadJson: string,
) {
  const response = await fetch(`${url}/projects/default/sessions/${id}/events`, {
    method: 'POST',
    headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
    body: `{"type":"${type}","actor":{"kind":"agent","id":"test"},"payload":${payloadJson}}`,
  });
  expect(response.status).toBe(201);
}
