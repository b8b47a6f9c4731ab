import type { Question, QuestionAnswer, Turnlog } from '@turnlog/sdk';
import type { Command } from 'commander';
import { notBlank, repeated, serialId } from './arguments.js';
import { clientCommand, type ClientFlags, withClient } from './client-command.js';
import { requestNotice } from './describe-request.js';
import { print, printJsonLines, tell } from './output.js';
import { receiptCommand, settle } from './receipt-command.js';
import type { WaitFlags } from './waiting.js';

const requestsCommand = clientCommand('requests')
  .description('show the permissions and questions that wait for an answer')
  .argument('<id>', 'the session', notBlank)
  .option('--json', 'print one request a line, as stored')
  .action((id: string, flags: ClientFlags) =>
    withClient(flags, async ({ sessions }) => {
      const lines = await sessions.requests.lines(id);
      if (lines.length === 0) return flags.json ? undefined : tell('No request waits for an answer.');
      if (flags.json) return printJsonLines(lines);
      return print(lines.map((line) => `${requestNotice(id, line, flags).join('\n')}\n`).join('\n'));
    }),
  );

/** The request is always named, so that nobody allows one that opened after they looked. */
function permissionCommand(action: 'allow' | 'deny'): Command {
  return receiptCommand(action, `${action} a permission request`)
    .argument('<request>', 'the request', serialId)
    .option('--reason <text>', 'why, for the agent and the log', notBlank)
    .action((id: string, request_id: string, flags: WaitFlags & { reason?: string }) =>
      settle(id, flags, ({ sessions }) =>
        sessions.requests.answer(id, { request_id, kind: 'permission', action, reason: flags.reason }),
      ),
    );
}

const answerCommand = receiptCommand('answer', "answer an agent's questions")
  .argument('<request>', 'the request', serialId)
  .argument('[options...]', 'each chosen option, as QUESTION=OPTION, or as OPTION if there is one question')
  .option(
    '--text <text>',
    'your own words, as QUESTION=TEXT, or as TEXT if there is one question; can be repeated',
    repeated,
  )
  .action(
    (
      id: string,
      request_id: string,
      options: string[],
      flags: WaitFlags & { text?: string[] },
      command: Command,
    ) => {
      const { text = [] } = flags;
      if (options.length + text.length === 0) command.error('error: give an option or --text');
      return settle(id, flags, async (client) => {
        const answers = answersFrom(await questionsOf(client, id, request_id), options, text);
        return client.sessions.requests.answer(id, { request_id, kind: 'question', answers });
      });
    },
  );

async function questionsOf(client: Turnlog, id: string, requestId: string): Promise<Question[]> {
  for await (const request of client.sessions.requests.list(id)) {
    if (request.request_id !== requestId) continue;
    if (request.kind === 'question') return request.questions;
    throw new Error(`Request ${requestId} is a permission. Use "turnlog allow" or "turnlog deny".`);
  }
  throw new Error(`Request ${requestId} is not open.`);
}

/** Only sorts the arguments by question. Whether they answer it is for the server to say. */
function answersFrom(questions: Question[], options: string[], texts: string[]): QuestionAnswer[] {
  // An id may hold "=", so the longest that fits is the one meant.
  const ids = questions.map(({ question_id }) => question_id).sort((a, b) => b.length - a.length);
  const split = (argument: string): { id: string; value: string } => {
    const id = ids.find((each) => argument.startsWith(`${each}=`));
    if (id) return { id, value: argument.slice(id.length + 1) };
    if (ids.length === 1) return { id: ids[0]!, value: argument };
    throw new Error(`"${argument}" must start with one of: ${ids.map((each) => `${each}=`).join(' ')}`);
  };
  const valuesFor = (questionId: string, given: string[]): string[] =>
    given.map(split).flatMap(({ id, value }) => (id === questionId ? [value] : []));

  return questions.map(({ question_id }) => ({
    question_id,
    selected_option_ids: valuesFor(question_id, options),
    free_text: valuesFor(question_id, texts).join('\n') || undefined,
  }));
}

export const requestCommands = [
  requestsCommand,
  permissionCommand('allow'),
  permissionCommand('deny'),
  answerCommand,
];
