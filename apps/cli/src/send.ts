import { text as readText } from 'node:stream/consumers';
import { followTurn, type Turnlog } from '@turnlog/sdk';
import { type Command, Option } from 'commander';
import { notBlank } from './arguments.js';
import { showAndAsk } from './ask.js';
import { clientCommand, withClient } from './client-command.js';
import { safeText } from './escape.js';
import { hint } from './hint.js';
import { print, printJson, tell, tellOutage } from './output.js';
import { TurnSpeech } from './turn-speech.js';
import { deadlineOf, explainLongWait, timeoutOption, type WaitFlags } from './waiting.js';

interface SendFlags extends WaitFlags {
  session?: string;
  title?: string;
  project?: string;
  profile?: string;
}

interface QueuedTurn {
  sessionId: string;
  turnId: string;
  /** A seq before all of the turn's events. */
  afterSeq: number;
}

export const sendCommand = clientCommand('send')
  .description('send a message and print the answer as it arrives')
  .argument('<text...>', 'the message, or - to read it from stdin')
  .option('-s, --session <id>', 'continue this session instead of opening one', notBlank)
  .addOption(new Option('--title <title>', "the new session's title").conflicts('session'))
  .addOption(
    new Option('--project <id>', "the new session's project").argParser(notBlank).conflicts('session'),
  )
  .addOption(
    new Option('--profile <id>', "the new session's profile").argParser(notBlank).conflicts('session'),
  )
  .addOption(timeoutOption('the turn'))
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
  { session, title, project, profile }: SendFlags,
): Promise<QueuedTurn> {
  if (session === undefined) {
    const created = await client.sessions.create({
      message,
      title,
      project_id: project,
      profile_id: profile,
    });
    return { sessionId: created.session_id, turnId: created.turn_id, afterSeq: 0 };
  }
  const { id, next_seq } = await client.sessions.get(session);
  const { turn_id } = await client.sessions.messages.send(id, { message });
  return { sessionId: id, turnId: turn_id, afterSeq: next_seq - 1 };
}

async function report(client: Turnlog, queued: QueuedTurn, flags: SendFlags): Promise<void> {
  const { sessionId, turnId } = queued;
  const answer = new TurnSpeech();
  try {
    await receive(client, queued, answer, flags);
  } finally {
    if (!flags.json) await print(answer.end());
  }
  const turn = await client.sessions.turns.get(sessionId, turnId);
  if (flags.json) await printJson({ ...turn, answer: answer.text });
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

async function receive(
  client: Turnlog,
  queued: QueuedTurn,
  answer: TurnSpeech,
  flags: SendFlags,
): Promise<void> {
  const { sessionId, turnId, afterSeq } = queued;
  const follow = hint(`replay ${sessionId} --follow`, flags);
  const signal = deadlineOf(flags);
  const stopExplaining = explainLongWait(client, sessionId, (awaited, { current_turn_id }) =>
    current_turn_id === turnId
      ? undefined
      : `Turn ${turnId} is queued, waiting for ${awaited}. Ctrl-C leaves it queued. See: ${follow}`,
  );

  try {
    for await (const event of followTurn(client, sessionId, turnId, {
      afterSeq,
      signal,
      onRequest: showAndAsk(sessionId, flags),
      onOutage: tellOutage,
    })) {
      if (event.type === 'turn.started') stopExplaining();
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
    stopExplaining();
  }
}
