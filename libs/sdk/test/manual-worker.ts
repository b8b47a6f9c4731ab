import type { Turnlog } from '../src/index.js';

/** A session whose worker the test plays, step by step. The server must run with --no-worker. */
export async function runningSession(server: { url: string; key: string }, client: Turnlog, body = {}) {
  async function post(path: string, json: string) {
    const response = await fetch(`${server.url}/v1/worker/${path}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${server.key}`, 'content-type': 'application/json' },
      body: json,
    });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
    return text && JSON.parse(text);
  }

  const created = await client.sessions.create({ message: 'work', ...body });
  const id = created.session_id;
  let lease = '';
  let batch = 0;
  const worker = {
    async claim() {
      const claim = JSON.stringify({ worker_id: 'manual', profiles: ['fake'], max: 100, wait: 10 });
      for (lease = '', batch = 0; !lease;) {
        const mine = (await post('claims', claim)).items.find(({ session_id }: any) => session_id === id);
        if (mine) lease = `sessions/${id}/leases/${mine.epoch}`;
      }
    },
    ready: () => post(`${lease}/ready`, '{}'),
    start: (turnId: string) => post(`${lease}/turns/${turnId}/start`, '{}'),
    /** Takes the request as text, so that it can hold a long number. */
    ask: (turnId: string, json: string) => post(`${lease}/turns/${turnId}/requests?batch=${++batch}`, json),
    end: (turnId: string, status = 'completed') =>
      post(`${lease}/turns/${turnId}/end`, JSON.stringify({ status })),
    release: () => post(`${lease}/release`, '{}'),
  };
  await worker.claim();
  await worker.start('1');
  return { id, created, worker };
}

export const permission = (inputJson = '{}', tool = 'Bash') =>
  `{"kind":"permission","tool":${JSON.stringify(tool)},"input":${inputJson}}`;

export const questions = (...ids: string[]) =>
  JSON.stringify({
    kind: 'question',
    questions: ids.map((question_id) => ({
      question_id,
      prompt: `Which ${question_id}?`,
      options: ['a', 'b'].map((option_id) => ({ option_id, label: option_id.toUpperCase() })),
      multi_select: true,
    })),
  });
