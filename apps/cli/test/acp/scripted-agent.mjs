// An ACP agent that runs the steps in its message, a JSON array. Its arguments name what it offers or gets wrong.
import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk/unstable';

const has = (trait) => process.argv.includes(trait);
const complain = (text) => new Promise((resolve) => process.stderr.write(text, resolve));
if (has('broken')) {
  await complain(`${'noise\n'.repeat(5000)}\x1b[31mThe key ${process.env.OPENAI_API_KEY} is wrong\x1b[0m\n`);
  process.exit(3);
}

const fileOf = (sessionId) => join(homedir(), `${sessionId}.json`);
const expanded = (value) =>
  JSON.parse(JSON.stringify(value), (_, member) =>
    member?.repeat && member.times ? member.repeat.repeat(member.times) : member,
  );
const chunk = (text, sessionUpdate = 'agent_message_chunk') => ({
  sessionUpdate,
  content: { type: 'text', text },
});
let opened = 'new';
let model = 'small';
let heard = [];
let cancel = new AbortController();

const configOptions = () => [
  {
    id: 'llm',
    name: 'Model',
    category: 'model',
    type: 'select',
    currentValue: model,
    options: ['small', 'large'].map((value) => ({ value, name: value })),
  },
];

const costOf = (amount, currency = 'USD') => ({
  sessionUpdate: 'usage_update',
  used: 900,
  size: 1000,
  cost: amount && { amount, currency },
});

async function reopen(how, { params: { sessionId, cwd }, client }) {
  if (existsSync('refuse-to-reopen')) throw acp.RequestError.resourceNotFound(sessionId);
  if (existsSync('die-on-reopening')) process.exit(4);
  const saved = JSON.parse(readFileSync(fileOf(sessionId), 'utf8'));
  if (existsSync('total'))
    await client.notify('session/update', {
      sessionId,
      update: costOf(Number(readFileSync('total', 'utf8'))),
    });
  opened = how;
  // Like real agents, it takes a session of another folder for an empty one.
  heard = saved.cwd === cwd ? saved.heard : [];
  return { configOptions: configOptions() };
}

async function prompt({ params: { sessionId, prompt: blocks }, client }) {
  cancel = new AbortController();
  const cancelled = once(cancel.signal, 'abort');
  heard.push(...blocks.map(({ text }) => text));
  writeFileSync(fileOf(sessionId), JSON.stringify({ cwd: process.cwd(), heard }));
  const update = (update) => client.notify('session/update', { sessionId, update });
  const say = (text) => update(chunk(text));
  let answer = { stopReason: 'end_turn' };

  const steps = {
    say,
    update,
    think: (text) => update(chunk(text, 'agent_thought_chunk')),
    tool: (fields) => update({ sessionUpdate: fields.title ? 'tool_call' : 'tool_call_update', ...fields }),
    cost: (cost) => update(costOf(...cost)),
    lateCost: (amount) => void setImmediate(() => setImmediate(() => update(costOf(amount)))),
    answer: (fields) => (answer = fields && { ...answer, ...fields }),
    async ask({ kinds = ['allow_always', 'reject_always', 'allow_once', 'reject_once'], ...toolCall }) {
      const options = kinds.map((kind) => ({ kind, optionId: kind, name: kind }));
      const { outcome } = await client.request('session/request_permission', {
        sessionId,
        toolCall,
        options,
      });
      await say(outcome.optionId ?? outcome.outcome);
    },
    write([path, text]) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    },
    remove: () => rmSync(process.cwd(), { recursive: true }),
    async churn(path) {
      const script = `const file = fs.openSync(process.argv[1], 'w');
        fs.ftruncateSync(file, 16e6);
        fs.writeSync(1, 'begun');
        for (let count = 0; ; count++) fs.writeSync(file, String(count), 0);`;
      await once(spawn(process.execPath, ['-e', script, path]).stdout, 'data');
    },
    read: (path) => say(readFileSync(path, 'utf8')),
    describe: () =>
      say(JSON.stringify({ opened, model, heard, pid: process.pid, cwd: process.cwd(), env: process.env })),
    fork() {
      const children = [false, true].map((detached) =>
        spawn('sleep', ['120'], { detached, stdio: 'ignore' }),
      );
      const daemon = spawnSync('sh', ['-c', 'sleep 120 >/dev/null 2>&1 & echo $!'], { detached: true });
      return say(JSON.stringify([process.pid, ...children.map(({ pid }) => pid), Number(daemon.stdout)]));
    },
    wait: (until) => (until === 'cancel' ? cancelled : new Promise(() => {})),
    crash: (text) => complain(text).then(() => process.exit(9)),
    fail(message) {
      throw new acp.RequestError(-32603, message);
    },
  };
  for (const step of expanded(JSON.parse(blocks.at(-1).text))) {
    for (const [name, argument] of Object.entries(step)) await steps[name](argument);
  }
  return answer;
}

acp
  .agent({ name: 'scripted' })
  .onRequest('initialize', () => {
    if (has('wordless')) return null;
    const offers = { loadSession: has('load'), sessionCapabilities: has('resume') ? { resume: {} } : {} };
    return {
      protocolVersion: acp.PROTOCOL_VERSION,
      agentCapabilities: has('load') || has('resume') ? offers : null,
    };
  })
  .onRequest('session/new', () => {
    if (has('locked')) throw acp.RequestError.authRequired();
    if (has('sessionless')) return null;
    opened = 'new';
    return { sessionId: randomUUID(), configOptions: configOptions() };
  })
  .onRequest('session/resume', (request) => reopen('resume', request))
  .onRequest('session/load', async ({ params, client }) => {
    const answer = await reopen('load', { params, client });
    for (const text of heard)
      await client.notify('session/update', {
        sessionId: params.sessionId,
        update: chunk(`replay of ${text}`),
      });
    return answer;
  })
  .onRequest('session/set_config_option', ({ params }) => {
    model = params.value;
    return { configOptions: configOptions() };
  })
  .onRequest('session/prompt', prompt)
  .onNotification('session/cancel', () => cancel.abort())
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
