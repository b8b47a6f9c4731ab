import { text as readText } from 'node:stream/consumers';
import { followTurn, type Turnlog } from '@turnlog/sdk';
import { type Command, Option } from 'commander';
import { Answer } from './answer.js';
import { notBlank, wholeNumber } from './arguments.js';
import { clientCommand, type ClientFlags, withClient } from './client-command.js';
import { safeText } from './escape.js';
import { print, printJson, tell, tellOutage } from './output.js';

interface SendFlags extends ClientFlags {
  session?: string;
  title?: string;
  project?: string;
  timeout?: number;
}

interface QueuedTurn {
  sessionId: string;
  turnId: string;
  /** A seq before all of the turn's events. */
  afterSeq: number;
}

const PATIENCE_MS = 2000;
const MAX_TIMEOUT_SECONDS = 7 * 24 * 3600;

export const sendCommand = clientCommand('send')
  .description('send a message and print the answer as it arrives')
  .argument('<text...>', 'the message, or - to read it from stdin')
  .option('-s, --session <id>', 'continue this session instead of opening one', notBlank)
  .addOption(new Option('--title <title>', "the new session's title").conflicts('session'))
  .addOption(
    new Option('--project <id>', "the new session's project").argParser(notBlank).conflicts('session'),
  )
  .option(
    '--timeout <seconds>',
    'stop waiting after this long; the turn goes on',
    wholeNumber(1, MAX_TIMEOUT_SECONDS),
  )
  .option('--json', 'print the ended turn and its answer as one line of JSON')
  .action(async (words: string[], flags: SendFlags, command: Command) => {
    const typed = words.join(' ');
    const message = typed === '-' ? await readText(process.stdin) : typed;
    if (!message.trim()) command.error('error: the message is blank');
    await withClient(flags, async (client) => report(client, await queue(client, message, flags), flags));
  });

async function queue(
  client: Turnlog,
  message: string,
  { session, title, project }: SendFlags,
): Promise<QueuedTurn> {
  if (session === undefined) {
    const created = await client.sessions.create({ message, title, project_id: project });
    return { sessionId: created.session_id, turnId: created.turn_id, afterSeq: 0 };
  }
  const { id, next_seq } = await client.sessions.get(session);
  const { turn_id } = await client.sessions.messages.send(id, { message });
  return { sessionId: id, turnId: turn_id, afterSeq: next_seq - 1 };
}

async function report(client: Turnlog, queued: QueuedTurn, flags: SendFlags): Promise<void> {
  const { sessionId, turnId } = queued;
  const answer = new Answer();
  try {
    await receive(client, queued, answer, flags);
  } finally {
    if (!flags.json) await print(answer.end());
  }
  const turn = await client.sessions.turns.get(sessionId, turnId);
  if (flags.json) await printJson([JSON.stringify({ ...turn, answer: answer.text })]);
  if (turn.status !== 'completed') {
    const reason = turn.terminal_reason ? ` (${turn.terminal_reason})` : '';
    throw new Error(
      `Turn ${turnId} ended ${turn.status}${reason}. See: ${hint(`replay ${sessionId}`, flags)}`,
    );
  }
  if (flags.json) return;
  tell('');
  tell(`Continue: ${hint(`send --session ${sessionId} TEXT`, flags)}`);
  tell(`Replay:   ${hint(`replay ${sessionId}`, flags)}`);
}

async function receive(client: Turnlog, queued: QueuedTurn, answer: Answer, flags: SendFlags): Promise<void> {
  const { sessionId, turnId, afterSeq } = queued;
  const follow = hint(`replay ${sessionId} --follow`, flags);
  const signal = flags.timeout ? AbortSignal.timeout(flags.timeout * 1000) : undefined;
  const waiting = new AbortController();
  const patience = setTimeout(() => void explainWait(client, queued, follow, waiting.signal), PATIENCE_MS);
  const stopWaiting = (): void => {
    clearTimeout(patience);
    waiting.abort();
  };

  try {
    for await (const event of followTurn(client, sessionId, turnId, {
      afterSeq,
      signal,
      onOutage: tellOutage,
    })) {
      if (event.type === 'turn.started') stopWaiting();
      const text = answer.add(event);
      if (!flags.json) await print(safeText(text));
    }
  } catch (cause) {
    if (signal?.aborted)
      throw new Error(`Turn ${turnId} has not ended after ${flags.timeout} s. See: ${follow}`, { cause });
    // The message is stored, so the person needs the session's id rather than a second try.
    tell(`The message was accepted as turn ${turnId}. See: ${follow}`);
    throw cause;
  } finally {
    stopWaiting();
  }
}

async function explainWait(
  client: Turnlog,
  { sessionId, turnId }: QueuedTurn,
  follow: string,
  signal: AbortSignal,
): Promise<void> {
  // If the server has gone, the event stream says so.
  const session = await client.sessions.get(sessionId, { signal }).catch(() => undefined);
  if (!session || session.current_turn_id === turnId) return;
  const awaited = session.current_turn_id
    ? `turn ${session.current_turn_id} to end`
    : `a worker for profile "${session.profile_id}"`;
  tell(`Turn ${turnId} is queued, waiting for ${awaited}. Ctrl-C leaves it queued. See: ${follow}`);
}

/** A command that reaches the same server when pasted into a shell. */
function hint(command: string, { data }: SendFlags): string {
  if (data === undefined) return `turnlog ${command}`;
  const folder = /^[\w./-]+$/.test(data) ? data : `'${data.replaceAll("'", `'\\''`)}'`;
  return `turnlog ${command} --data ${folder}`;
}
